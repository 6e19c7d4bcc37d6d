/** The graph in a brief, in a packet and as a diagram. */
import type { Draft } from "../../core/kernel/draft.ts";
import { literal } from "../../core/operations/outputs/packet.ts";
import type { Sql } from "../../core/store/sql.ts";
import { oneLine } from "../../shared/text.ts";
import { type Edge, EXPLORE, frontier, type Outline } from "./graph.ts";
import { loadGraph, refutedNodes } from "./sql.ts";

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
