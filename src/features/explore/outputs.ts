import { z } from "zod";
import { GoalId, oneOf, optionalText, set, text } from "../../core/operations/inputs/basic.ts";
import { NewEvidence } from "../../core/operations/inputs/todo.ts";
import { Instant, pick } from "../../core/operations/outputs/fields.ts";
import { EDGE_KINDS, NODE_KINDS, NODE_STATUSES, type Node } from "./graph.ts";

export const NodeId = text(200).toLowerCase();
const { summary, url, metrics } = NewEvidence.shape;
export const Evidence = z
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
export const NodeShape = z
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
export const EdgeShape = z.object({ from: z.string(), to: z.string(), kind: z.enum(EDGE_KINDS), ...Stamp });
export const NodeReply = z.object({ node: NodeShape });

export const NewNode = z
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
  });

export function showNode(node: Node): z.output<typeof NodeShape> {
  return { ...pick(node, NodeShape), at: node.at.toISOString() };
}
