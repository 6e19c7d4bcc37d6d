import { LoopgateError } from "./errors.ts";

/** The goal of a caller who named none, if there can be no doubt. `how` says how to name one. */
export function onlyGoal(goals: readonly { id: string; status: string }[], how: string): string {
  const ids = (goals.length > 1 ? goals.filter(({ status }) => status !== "closed") : goals).map(({ id }) => id);
  if (ids[0] && ids.length === 1) return ids[0];
  const yours =
    ids.length > 0 ? `Yours are: ${ids.join(", ")}.` : "You are in no open goal; an owner makes one with goal.create.";
  throw new LoopgateError("invalid_input", `Name the goal with ${how}. ${yours}`, 400);
}
