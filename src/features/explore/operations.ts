import { z } from "zod";
import { GoalId, oneOf, text } from "../../core/operations/inputs/basic.ts";
import { ANYONE, type Call, operation } from "../../core/operations/operation.ts";
import { pick } from "../../core/operations/outputs/fields.ts";
import { showTodo, TodoShape } from "../../core/operations/outputs/todo.ts";
import { bySeq, NextCursor, page, pageFields } from "../../core/operations/page.ts";
import { nothing } from "../../core/store/facts/load.ts";
import type { Sql } from "../../core/store/sql.ts";
import { editGraph } from "./edit.ts";
import { EDGE_KINDS, frontier, refutedLike } from "./graph.ts";
import { EdgeShape, Evidence, mermaid, NewNode, NodeId, NodeReply, NodeShape, showNode } from "./outputs.ts";
import { addNode, type GraphDraft, link, planFrontier, setStatus } from "./rules.ts";
import { edgesFrom, findNode, listNodes, loadGraph } from "./sql.ts";

async function nodeReply(sql: Sql, id: string) {
  return { node: showNode(await findNode(sql, id)) };
}

function edit<Result, Reply extends object>(
  { input, caller, store }: Call<{ goal: string }>,
  rule: (editing: GraphDraft) => Result,
  present: (sql: Sql, result: Result) => Reply | Promise<Reply>,
): Promise<Reply> {
  return store.change(async (tx) => {
    await tx.decide(input.goal, nothing, () => {});
    return present(tx.sql, await editGraph(tx, input.goal, caller, rule));
  });
}

export const exploreOperations = [
  operation({
    name: "explore.add",
    summary:
      "Add a question, a hypothesis or a finding to the goal's graph. What was refuted needs a reason to be added again.",
    callers: ANYONE,
    role: "member",
    inTurn: true,
    tool: { listed: { ifAny: "nodes", from: "explore.get" } },
    input: NewNode,
    output: NodeReply.extend({
      created: z.boolean(),
      like_refuted: z
        .array(NodeShape.pick({ id: true, title: true, reason: true }))
        .describe("Refuted nodes in nearly the same words"),
    }),
    run: (call) =>
      edit(
        call,
        (editing) => {
          const { input } = call;
          const like = refutedLike(editing.graph, input.title).slice(-10);
          const { id, created } = addNode(editing, input);
          for (const kind of EDGE_KINDS) {
            for (const to of input[kind] ?? []) link(editing, { from: id, to, kind, evidence: input.evidence ?? [] });
          }
          return { id, created, like_refuted: like.map(({ id, title, reason }) => ({ id, title, reason })) };
        },
        async (sql, { id, ...more }) => ({ ...(await nodeReply(sql, id)), ...more }),
      ),
  }),

  operation({
    name: "explore.link",
    summary: "Say, with evidence, that one node supports or refutes another. Refuting closes that node's branch.",
    callers: ANYONE,
    role: "member",
    inTurn: true,
    tool: { listed: { ifAny: "nodes", from: "explore.get" } },
    input: z.strictObject({
      goal: GoalId,
      from: NodeId,
      to: NodeId,
      kind: oneOf(EDGE_KINDS),
      evidence: Evidence.min(1),
    }),
    output: NodeReply,
    run: (call) =>
      edit(
        call,
        (editing) => link(editing, call.input),
        (sql) => nodeReply(sql, call.input.to),
      ),
  }),

  operation({
    name: "explore.update",
    summary: "Resolve or block a node, or open it again, with the reason.",
    callers: ANYONE,
    role: "member",
    inTurn: true,
    tool: { listed: { ifAny: "nodes", from: "explore.get" } },
    input: z.strictObject({
      goal: GoalId,
      node: NodeId,
      status: oneOf(["open", "blocked", "resolved"]),
      reason: text(500),
    }),
    output: NodeReply,
    run(call) {
      const { node, status, reason } = call.input;
      return edit(
        call,
        (editing) => setStatus(editing, node, status, reason),
        (sql) => nodeReply(sql, node),
      );
    },
  }),

  operation({
    name: "explore.plan",
    summary: "Give each node on the graph's frontier a todo.",
    callers: ANYONE,
    role: "member",
    inTurn: true,
    tool: { listed: { ifAny: "nodes", from: "explore.get" } },
    input: z.strictObject({ goal: GoalId, limit: pageFields.limit.describe("The most todos to add (default 50)") }),
    output: z.object({ todos: z.array(TodoShape) }),
    run: (call) =>
      edit(
        call,
        (editing) => planFrontier(editing, call.input.limit ?? 50),
        (_sql, todos) => ({ todos: todos.map(showTodo) }),
      ),
  }),

  operation({
    name: "explore.get",
    summary: "Show the graph: its nodes, oldest first, the edges that leave them, and its frontier.",
    callers: ANYONE,
    role: "viewer",
    readOnly: true,
    tool: { listed: { ifAny: "nodes", from: "explore.get" } },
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
      const edges = await edgesFrom(
        sql,
        input.goal,
        rows.map(({ id }) => id),
      );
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
