/** What the clock has already decided. Whoever touches the goal first, a job or a caller, records it. */
import { expireGate } from "./answer.ts";
import type { Draft } from "./draft.ts";
import { closeTurn, turnIn } from "./lease.ts";
import type { Goal } from "./model.ts";
import { judgeTurn } from "./spinning.ts";
import { earliest } from "./time.ts";

export function isOverdue({ leases_due_at, gates_due_at }: Goal, now: Date): boolean {
  return [leases_due_at, gates_due_at].some((due) => due !== null && due <= now);
}

/** Needs every held todo and every open gate with a deadline. Ends what is over, in the order in which it ended. */
export function catchUp(draft: Draft): void {
  const { goal, now } = draft;
  const leases = [...draft.todos.values()].flatMap((todo) =>
    todo.lease_expires_at ? { todo, at: todo.lease_expires_at } : [],
  );
  const gates = [...draft.gates.values()].flatMap((gate) =>
    gate.status === "open" && gate.deadline_at ? { gate, at: gate.deadline_at } : [],
  );

  const over = [...leases, ...gates].filter(({ at }) => at <= now).sort((a, b) => a.at.getTime() - b.at.getTime());
  for (const item of over) {
    if ("gate" in item) expireGate(draft, item.gate);
    else if (item.todo.turn) {
      const hold = { todo: item.todo, turn: turnIn(draft, item.todo.turn) };
      closeTurn(draft, hold, { outcome: "expired", at: item.at });
      judgeTurn(draft, hold);
    }
  }

  const next = (items: { at: Date }[]) =>
    items.reduce<Date | null>((first, { at }) => (at > now ? earliest(first, at) : first), null);
  goal.leases_due_at = next(leases);
  goal.gates_due_at = next(gates);
}
