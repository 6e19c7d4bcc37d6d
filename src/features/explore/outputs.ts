/** The graph as others see it: in a reply, in a brief, in a packet and as a diagram. */
import { z } from "zod";
import type { Draft } from "../../core/kernel/draft.ts";
import { GoalId, oneOf, optionalText, set, text } from "../../core/operations/inputs/basic.ts";
import { NewEvidence } from "../../core/operations/inputs/todo.ts";
import { Instant, pick } from "../../core/operations/outputs/fields.ts";
import { literal } from "../../core/operations/outputs/packet.ts";
import type { Sql } from "../../core/store/sql.ts";
import { oneLine } from "../../shared/text.ts";
import {
  EDGE_KINDS,
  type Edge,
  EXPLORE,
  frontier,
  NODE_KINDS,
  NODE_STATUSES,
  type Node,
  type Outline,
} from "./graph.ts";
import { loadGraph, refutedNodes } from "./sql.ts";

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

const SHOWN = 10;

const WORDS = {
  en: {
    heading: "What is being explored?",
    frontier: "Next",
    exploring: "Under way",
    refuted: "Refuted",
    retried: "Tried again",
  },
  zh: { heading: "正在探索什么？", frontier: "下一步", exploring: "进行中", refuted: "已推翻", retried: "再次尝试" },
};

export async function exploreBrief(sql: Sql, { goal }: Draft) {
  const refuted = goal.uses.includes(EXPLORE) ? await refutedNodes(sql, goal.id, SHOWN) : [];
  if (refuted.length === 0) return {};
  return {
    instructions: "explore.refuted lists ideas that were tested and failed. Do not try one again without a new reason.",
    explore: {
      refuted: refuted.map(({ id, title, reason }) => ({
        id,
        title: oneLine(title, 200),
        reason: oneLine(reason ?? "", 200),
      })),
    },
  };
}

export async function explorePacket(sql: Sql, { goal }: Draft) {
  if (!goal.uses.includes(EXPLORE)) return { fields: {}, markdown: "" };
  const graph = await loadGraph(sql, goal.id);
  const newest = [...graph.values()].reverse();
  const few = (nodes: Outline[]) => nodes.slice(0, SHOWN).map(({ id, title, reason }) => ({ id, title, reason }));
  const lists = {
    frontier: few(frontier(graph)),
    exploring: few(newest.filter(({ status }) => status === "exploring")),
    refuted: few(newest.filter(({ status }) => status === "refuted")),
    retried: few(newest.filter(({ retried }) => retried)),
  };
  const words = WORDS[goal.language];
  const lines = (["frontier", "exploring", "refuted", "retried"] as const).flatMap((list) =>
    lists[list].map(
      ({ title, reason }) => `- ${words[list]}: ${literal(title)}${reason ? ` (${literal(reason)})` : ""}`,
    ),
  );
  const markdown = lines.length > 0 ? `## ${words.heading}\n\n${lines.join("\n")}\n` : "";
  return { fields: { explore: { nodes: graph.size, ...lists } }, markdown };
}

/** Every mark that Mermaid could read becomes an entity, so a title stays text. */
function label(text: string): string {
  return oneLine(text, 80).replace(/[^\p{L}\p{N} ,.?]/gu, (mark) => `#${mark.codePointAt(0)};`);
}

export function mermaid(nodes: readonly Outline[], edges: readonly Edge[]): string {
  return [
    "flowchart TD",
    ...nodes.map(({ id, kind, title, status }) => `  ${id}["${kind}, ${status}: ${label(title)}"]`),
    ...nodes.flatMap(({ id, parent }) => (parent ? `  ${parent} --> ${id}` : [])),
    ...edges.map(({ from, to, kind }) => `  ${from} -. ${kind} .-> ${to}`),
  ].join("\n");
}
