/** Load, decide, write, for the graph. */
import { requireNotClosed } from "../../core/kernel/decision.ts";
import type { Actor } from "../../core/kernel/model.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import { withRelated } from "../../core/store/facts/commands.ts";
import { todos } from "../../core/store/facts/todos.ts";
import type { Reaction, Tx } from "../../core/store/transaction.ts";
import { insertRows, newId } from "../../core/store/write.ts";
import type { Sheet } from "./rules.ts";
import { countEdges, loadGraph, updateNode } from "./sql.ts";
import { nodeIdOf, prune, requireRecorded, todoEnded } from "./todos.ts";

const MAX_EDGES = 5000;

/** The goal must be locked already, and the actor's right to it checked. */
export async function editGraph<Result>(
  tx: Tx,
  goal: string,
  actor: Actor,
  rule: (sheet: Sheet) => Result,
): Promise<Result> {
  const { sql } = tx;
  const [graph, edges] = await Promise.all([loadGraph(sql, goal), countEdges(sql, goal)]);
  const planned = withRelated(todos([...graph.values()].flatMap(({ todo }) => todo ?? [])));
  const { result } = await tx.decideAs(actor, goal, planned, (draft) => {
    requireNotClosed(draft.goal);
    const sheet: Sheet = { draft, graph, newId: () => newId("node"), nodes: [], edges: [], changed: new Set() };
    const decided = rule(sheet);
    if (edges + sheet.edges.length > MAX_EDGES) {
      throw new Refusal("limit_reached", `A goal's graph may have ${MAX_EDGES} edges. Go on in a new goal.`);
    }
    prune(sheet);
    if (sheet.nodes.length > 0) tx.write(insertRows(sql, "explore_node", sheet.nodes));
    if (sheet.edges.length > 0) tx.write(insertRows(sql, "explore_edge", sheet.edges));
    for (const node of sheet.changed) tx.write(updateNode(sql, node));
    return decided;
  });
  return result;
}

export const followTodos: Reaction = {
  on: ["review.requested", "todo.done", "todo.cancelled"],
  when: ({ todo }, state) => nodeIdOf(state.todos.get(todo ?? "")?.origin) !== undefined,
  run: (tx, { goal, todo, type }, state) =>
    editGraph(tx, goal, state.actor, (sheet) => {
      const node = [...sheet.graph.values()].find((candidate) => candidate.todo === todo);
      if (!node) return;
      if (type !== "todo.cancelled" && state.actor.kind === "agent") requireRecorded(sheet, node);
      if (type !== "review.requested") todoEnded(sheet, node, type === "todo.cancelled");
    }),
};
