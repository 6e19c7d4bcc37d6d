import { z } from "zod";
import type { Actor } from "../../core/kernel/model.ts";
import { GoalId, oneOf, text } from "../../core/operations/inputs/basic.ts";
import { ANYONE, type Call, operation } from "../../core/operations/operation.ts";
import { pick } from "../../core/operations/outputs/fields.ts";
import { showTodo, TodoShape } from "../../core/operations/outputs/todo.ts";
import { bySeq, NextCursor, page, pageFields } from "../../core/operations/page.ts";
import { nothing } from "../../core/store/facts/load.ts";
import type { Tx } from "../../core/store/transaction.ts";
import { editGraph } from "./edit.ts";
import { EDGE_KINDS, frontier, refutedLike } from "./graph.ts";
import { EdgeShape, Evidence, mermaid, NewNode, NodeId, NodeReply, NodeShape, showNode } from "./outputs.ts";
import { addNode, type GraphDraft, link, planFrontier, setStatus } from "./rules.ts";
import { edgesFrom, findNode, listNodes, loadGraph } from "./sql.ts";

const IF_THERE_IS_A_GRAPH = { listed: { ifAny: "nodes", from: "explore.get" } } as const;
const BY_A_MEMBER = { callers: ANYONE, role: "member", inTurn: true, tool: IF_THERE_IS_A_GRAPH } as const;

/** Applies a rule to the graph, as the caller. The rule gives the reply, with the id of the node to show in it. */
function editNode<Reply extends { node: string }>(
  { input, caller, store }: Call<{ goal: string }>,
  rule: (editing: GraphDraft) => Reply,
) {
  return store.change(async (tx) => {
    const { node, ...rest } = await editAsCaller(tx, input.goal, caller, rule);
    return { node: showNode(await findNode(tx.sql, node)), ...rest };
  });
}

async function editAsCaller<Result>(tx: Tx, goal: string, caller: Actor, rule: (editing: GraphDraft) => Result) {
  await tx.decide(goal, nothing, () => {});
  return editGraph(tx, goal, caller, rule);
}

export const exploreOperations = [
  operation({
    name: "explore.add",
    summary:
      "Add a question, a hypothesis or a finding to the goal's graph. What was refuted needs a reason to be added again.",
    ...BY_A_MEMBER,
    input: NewNode,
    output: NodeReply.extend({
      created: z.boolean(),
      like_refuted: z
        .array(NodeShape.pick({ id: true, title: true, reason: true }))
        .describe("Refuted nodes in nearly the same words"),
    }),
    run: (call) =>
      editNode(call, (editing) => {
        const { input } = call;
        const like = refutedLike(editing.graph, input.title).slice(-10);
        const { id, created } = addNode(editing, input);
        for (const kind of EDGE_KINDS) {
          for (const to of input[kind] ?? []) link(editing, { from: id, to, kind, evidence: input.evidence ?? [] });
        }
        return { node: id, created, like_refuted: like.map(({ id, title, reason }) => ({ id, title, reason })) };
      }),
  }),

  operation({
    name: "explore.link",
    summary: "Say, with evidence, that one node supports or refutes another. Refuting closes that node's branch.",
    ...BY_A_MEMBER,
    input: z.strictObject({
      goal: GoalId,
      from: NodeId,
      to: NodeId,
      kind: oneOf(EDGE_KINDS),
      evidence: Evidence.min(1),
    }),
    output: NodeReply,
    run: (call) =>
      editNode(call, (editing) => {
        link(editing, call.input);
        return { node: call.input.to };
      }),
  }),

  operation({
    name: "explore.update",
    summary: "Resolve or block a node, or open it again, with the reason.",
    ...BY_A_MEMBER,
    input: z.strictObject({
      goal: GoalId,
      node: NodeId,
      status: oneOf(["open", "blocked", "resolved"]),
      reason: text(500),
    }),
    output: NodeReply,
    run: (call) =>
      editNode(call, (editing) => {
        const { node, status, reason } = call.input;
        setStatus(editing, node, status, reason);
        return { node };
      }),
  }),

  operation({
    name: "explore.plan",
    summary: "Give each node on the graph's frontier a todo.",
    ...BY_A_MEMBER,
    input: z.strictObject({ goal: GoalId, limit: pageFields.limit.describe("The most todos to add (default 50)") }),
    output: z.object({ todos: z.array(TodoShape) }),
    run: ({ input, caller, store }) =>
      store.change(async (tx) => {
        const todos = await editAsCaller(tx, input.goal, caller, (editing) => planFrontier(editing, input.limit ?? 50));
        return { todos: todos.map(showTodo) };
      }),
  }),

  operation({
    name: "explore.get",
    summary: "Show the graph: its nodes, oldest first, the edges that leave them, and its frontier.",
    callers: ANYONE,
    role: "viewer",
    readOnly: true,
    tool: IF_THERE_IS_A_GRAPH,
    input: z.strictObject({ goal: GoalId, ...pageFields }),
    output: z.object({
      nodes: z.array(NodeShape),
      edges: z.array(EdgeShape),
      frontier: z.array(z.string()).describe("The nodes that are next, and have no todo yet"),
      mermaid: z.string().describe("This page as a Mermaid diagram"),
      next_cursor: NextCursor,
    }),
    async run({ input, store, runtime }) {
      const { sql } = runtime.database;
      await store.readGoal(input.goal);
      const { rows, next_cursor } = await page(input, bySeq, (slice) => listNodes(sql, input.goal, slice));
      const edges = await edgesFrom(sql, input.goal, rows);
      return {
        nodes: rows.map(showNode),
        edges: edges.map((edge) => ({ ...pick(edge, EdgeShape), at: edge.at.toISOString() })),
        frontier: frontier(await loadGraph(sql, input.goal)).map(({ id }) => id),
        mermaid: mermaid(rows, edges),
        next_cursor,
      };
    },
  }),
] as const;
