import { z } from "zod";
import { editGraph } from "../../lanes/explore/edit.ts";
import { EDGE_KINDS, frontier, NODE_KINDS, NODE_STATUSES, refutedLike } from "../../lanes/explore/graph.ts";
import { addNode, link, type Sheet, setStatus } from "../../lanes/explore/rules.ts";
import { mermaid } from "../../lanes/explore/show.ts";
import { planFrontier } from "../../lanes/explore/todos.ts";
import { nothing } from "../../store/facts/load.ts";
import { edgesFrom, findNode, listNodes, loadGraph } from "../../store/lanes/explore.ts";
import type { Sql } from "../../store/sql.ts";
import { GoalId, oneOf, optionalText, set, text } from "../fields/basic.ts";
import { NewEvidence } from "../fields/report.ts";
import { ANYONE, type Call, operation } from "../operation.ts";
import { byNumber, NextCursor, page, pageFields } from "../page.ts";
import { pick } from "../shapes/pick.ts";
import { Instant } from "../shapes/time.ts";
import { showTodo, TodoShape } from "../shapes/todo.ts";

const NodeId = text(200).toLowerCase();
const { summary, url, metrics } = NewEvidence.shape;
const Evidence = z
  .array(z.strictObject({ summary, url, metrics }).transform((seen) => ({ url: null, metrics: null, ...seen })))
  .max(10)
  .describe("What was seen");

const Stamp = {
  evidence: z
    .array(
      z.object({
        summary: z.string(),
        url: z.string().nullable(),
        metrics: z.record(z.string(), z.number()).nullable(),
      }),
    )
    .readonly(),
  by: z.string(),
  at: Instant,
};
const NodeShape = z
  .object({
    id: z.string(),
    kind: z.enum(NODE_KINDS),
    title: z.string(),
    detail: z.string().nullable(),
    parent: z.string().nullable(),
    status: z.enum(NODE_STATUSES),
    reason: z.string().nullable().describe("Why it is refuted, blocked, resolved or tried again"),
    retried: z.boolean().describe("It takes up something that was refuted"),
    todo: z.string().nullable(),
    ...Stamp,
  })
  .meta({ id: "Node" });
const EdgeShape = z.object({ from: z.string(), to: z.string(), kind: z.enum(EDGE_KINDS), ...Stamp });
const NodeReply = z.object({ node: NodeShape });

async function nodeReply(sql: Sql, id: string) {
  const node = await findNode(sql, id);
  return { node: { ...pick(node, NodeShape), at: node.at.toISOString() } };
}

function edit<Result, Reply extends object>(
  { input, caller, store }: Call<{ goal: string }>,
  rule: (sheet: Sheet) => Result,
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
    input: z
      .strictObject({
        goal: GoalId,
        kind: oneOf(NODE_KINDS),
        title: text(300).describe("The question or claim, in one line"),
        detail: optionalText(4000),
        parent: NodeId.nullish().describe("The node that it comes under"),
        evidence: Evidence.nullish(),
        supports: set(NodeId, 20).nullish().describe("Nodes that its evidence supports"),
        refutes: set(NodeId, 20).nullish().describe("Nodes that its evidence refutes"),
        reason: optionalText(500).describe("Why something refuted is worth another try"),
      })
      .refine(
        ({ kind, evidence, supports, refutes }) =>
          evidence?.length || !(kind === "finding" || supports?.length || refutes?.length),
        {
          path: ["evidence"],
          message: "is required for a finding, and to support or refute. Say what you saw.",
        },
      )
      .refine(({ supports, refutes }) => !supports?.some((id) => refutes?.includes(id)), {
        path: ["refutes"],
        message: "names a node that supports names too. Choose one.",
      }),
    output: NodeReply.extend({
      created: z.boolean(),
      like_refuted: z
        .array(NodeShape.pick({ id: true, title: true, reason: true }))
        .describe("Refuted nodes in nearly the same words"),
    }),
    run: (call) =>
      edit(
        call,
        (sheet) => {
          const { input } = call;
          const like = refutedLike(sheet.graph, input.title).slice(-10);
          const { id, created } = addNode(sheet, input);
          for (const kind of EDGE_KINDS) {
            for (const to of input[kind] ?? []) link(sheet, { from: id, to, kind, evidence: input.evidence ?? [] });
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
        (sheet) => link(sheet, call.input),
        (sql) => nodeReply(sql, call.input.to),
      ),
  }),

  operation({
    name: "explore.update",
    summary: "Resolve or block a node, or open it again, with the reason.",
    callers: ANYONE,
    role: "member",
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
        (sheet) => setStatus(sheet, node, status, reason),
        (sql) => nodeReply(sql, node),
      );
    },
  }),

  operation({
    name: "explore.plan",
    summary: "Give each node on the graph's frontier a todo.",
    callers: ANYONE,
    role: "member",
    input: z.strictObject({ goal: GoalId, limit: pageFields.limit.describe("The most todos to add (default 50)") }),
    output: z.object({ todos: z.array(TodoShape) }),
    run: (call) =>
      edit(
        call,
        (sheet) => planFrontier(sheet, call.input.limit ?? 50),
        (_sql, todos) => ({ todos: todos.map(showTodo) }),
      ),
  }),

  operation({
    name: "explore.get",
    summary: "Show the graph: its nodes, oldest first, the edges that leave them, and its frontier.",
    callers: ANYONE,
    role: "viewer",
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
      await store.look(input.goal);
      const { rows, next_cursor } = await page(
        input,
        byNumber,
        (slice) => listNodes(sql, input.goal, slice),
        ({ seq }) => seq,
      );
      const edges = await edgesFrom(
        sql,
        input.goal,
        rows.map(({ id }) => id),
      );
      return {
        nodes: rows.map((node) => ({ ...pick(node, NodeShape), at: node.at.toISOString() })),
        edges: edges.map((edge) => ({ ...pick(edge, EdgeShape), at: edge.at.toISOString() })),
        frontier: frontier(await loadGraph(sql, input.goal)).map(({ id }) => id),
        mermaid: mermaid(rows, edges),
        next_cursor,
      };
    },
  }),
] as const;
