import type { Facts } from "../kernel/draft.ts";
import type { Actor, Goal, Role } from "../kernel/model.ts";
import { isOverdue } from "../kernel/overdue.ts";
import { notFound } from "../kernel/refusal.ts";
import { goalFacts } from "./facts/goal.ts";
import type { Load, Scope } from "./facts/load.ts";

/** Who is calling, and a check of what they may do in a goal, which throws if they may not. */
export interface Access {
  actor: Actor;
  permit(role: Role): void;
  /** Sees the goal's row once it is up to date, and throws if that rules the call out. */
  enter?(goal: Goal): void;
  /** Throws if the caller's rights should have been checked by now, and were not. */
  confirm?(): void;
}

export function unrestricted(actor: Actor): Access {
  return { actor, permit: () => {} };
}

/**
 * Loads the goal's row and a command's facts in one round trip, and refuses in the order that callers are promised:
 * a stranger's goal, then an unknown id, then a lack of rights. Null means that the goal must catch up with the clock first.
 * A caller that this transaction has `admitted` is not checked again, since its own change may have ended its token's turn.
 */
export async function loadFacts(
  scope: Scope,
  load: Load,
  access: Access | "inside",
  { evenIfOverdue = false, admitted = false } = {},
): Promise<Facts | null> {
  const [base, loaded] = await Promise.allSettled([
    goalFacts(scope, access === "inside" || admitted ? null : (access.actor.credential ?? null)),
    load(scope),
  ]);
  if (base.status === "rejected") throw base.reason;
  const role = base.value && (access === "inside" ? "owner" : base.value.role);
  if (!base.value || !role) throw notFound("goal", scope.goal);
  if (loaded.status === "rejected") throw loaded.reason;
  if (access !== "inside") access.permit(role);
  if (!evenIfOverdue && isOverdue(base.value.goal, base.value.now)) return null;
  if (access !== "inside") access.enter?.(base.value.goal);
  return Object.assign({}, loaded.value, base.value, { role });
}
