import type { Tx } from "../../core/store/transaction.ts";

export const KANBAN = "kanban";

export const projectionOf = (goal: string) => `${KANBAN}:${goal}`;

/** Each goal has a projection, and drawing any of them syncs the whole Base. So goals that share one share its batches. */
export function followKanban(tx: Tx, goal: string): void {
  tx.follow({ id: projectionOf(goal), goal, kind: KANBAN, topics: ["*"] });
}
