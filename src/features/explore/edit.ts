/** Loads a goal's graph, applies a rule to it and stores what changed. */
import { requireNotClosed } from "../../core/kernel/decision.ts";
import type { Actor } from "../../core/kernel/model.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import { withGrants } from "../../core/store/facts/commands.ts";
import { todos } from "../../core/store/facts/todos.ts";
import type { Reaction, Tx } from "../../core/store/transaction.ts";
import { insertRows, newId } from "../../core/store/write.ts";
import { type GraphDraft, nodeIdOf, prune, requireRecorded, todoEnded } from "./rules.ts";
import { countEdges, loadGraph, updateNode } from "./sql.ts";

const MAX_EDGES = 5000;

/** The goal must be locked already, and the actor's right to it checked. */
export async function editGraph<Result>(
  tx: Tx,
  goal: string,
  actor: Actor,
  rule: (editing: GraphDraft) => Result,
): Promise<Result> {
  const { sql } = tx;
  const [graph, edges] = await Promise.all([loadGraph(sql, goal), countEdges(sql, goal)]);
  const planned = withGrants(todos([...graph.values()].flatMap(({ todo }) => todo ?? [])));
  const { result } = await tx.decideAs(actor, goal, planned, (draft) => {
    requireNotClosed(draft.goal);
    const editing: GraphDraft = { draft, graph, newId: () => newId("node"), nodes: [], edges: [], changed: new Set() };
    const decided = rule(editing);
    if (edges + editing.edges.length > MAX_EDGES) {
      throw new Refusal("limit_reached", `A goal's graph may have ${MAX_EDGES} edges. Go on in a new goal.`);
    }
    prune(editing);
    if (editing.nodes.length > 0) tx.write(insertRows(sql, "explore_node", editing.nodes));
    if (editing.edges.length > 0) tx.write(insertRows(sql, "explore_edge", editing.edges));
    for (const node of editing.changed) tx.write(updateNode(sql, node));
    return decided;
  });
  return result;
}

export const followTodos: Reaction = {
  on: ["review.requested", "todo.done", "todo.cancelled"],
  when: ({ todo }, state) => nodeIdOf(state.todos.get(todo ?? "")?.origin) !== undefined,
  run: (tx, { goal, todo, type }, state) =>
    editGraph(tx, goal, state.actor, (editing) => {
      const node = [...editing.graph.values()].find((candidate) => candidate.todo === todo);
      if (!node) return;
      if (type !== "todo.cancelled" && state.actor.kind === "agent") requireRecorded(editing, node);
      if (type !== "review.requested") todoEnded(editing, node, type === "todo.cancelled");
    }),
};
