/** Explore's graph: a tree of questions, hypotheses and findings, with edges across it. */
import { distance } from "fastest-levenshtein";
import type { Metrics } from "../../core/kernel/model.ts";

/** The name under which a goal records that it has a graph. */
export const EXPLORE = "explore";

export const NODE_KINDS = ["question", "hypothesis", "finding"] as const;
export const NODE_STATUSES = ["open", "exploring", "supported", "refuted", "resolved", "blocked"] as const;
export const EDGE_KINDS = ["supports", "refutes"] as const;

export type Seen = Readonly<{ summary: string; url: string | null; metrics: Metrics | null }>;

export interface Node {
  id: string;
  goal: string;
  seq: number;
  kind: (typeof NODE_KINDS)[number];
  title: string;
  detail: string | null;
  parent: string | null;
  status: (typeof NODE_STATUSES)[number];
  /** Why it is refuted, blocked or tried again. */
  reason: string | null;
  /** It takes up something that was refuted. */
  retried: boolean;
  todo: string | null;
  evidence: readonly Seen[];
  by: string;
  at: Date;
}

export interface Edge {
  goal: string;
  seq: number;
  from: string;
  to: string;
  kind: (typeof EDGE_KINDS)[number];
  evidence: readonly Seen[];
  by: string;
  at: Date;
}

/** As much of a node as the rules need. */
export type Outline = Pick<Node, "id" | "kind" | "title" | "parent" | "status" | "reason" | "retried" | "todo">;

/** In the order in which they were added, so a parent comes before its children. */
export type Graph = Map<string, Outline>;

/** The share of a title that may differ. */
const ALIKE = 0.3;

/** For each node that is refuted or blocked, or lies under one, the node that closes it. A retry starts afresh. */
export function closedBy(graph: Graph): Map<string, Outline> {
  const closed = new Map<string, Outline>();
  for (const node of graph.values()) {
    const above = closed.get(node.parent ?? "");
    const excused = node.retried && above?.status === "refuted";
    const cause = node.status === "refuted" || node.status === "blocked" ? node : excused ? undefined : above;
    if (cause) closed.set(node.id, cause);
  }
  return closed;
}

/** What to look into next: each open question or hypothesis with nothing unsettled beneath it, outside closed branches. */
export function frontier(graph: Graph): Outline[] {
  const closed = closedBy(graph);
  const live = [...graph.values()].filter(
    ({ id, status }) => !closed.has(id) && ["open", "exploring"].includes(status),
  );
  const waiting = new Set(live.map(({ parent }) => parent));
  return live.filter(({ id, status }) => status === "open" && !waiting.has(id));
}

/** A title without its case, spacing and closing punctuation. Signs and decimal points change what a claim says. */
export function claimOf(title: string): string {
  return title
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s"'“”‘’]+/g, "")
    .replace(/[.!?。]$/, "");
}

/** Refuted nodes in nearly the same words. They may differ in just the number that matters, so this only warns. */
export function refutedLike(graph: Graph, title: string): Outline[] {
  const claim = claimOf(title);
  return [...graph.values()].filter(
    (node) => node.status === "refuted" && distance(claim, claimOf(node.title)) <= ALIKE * claim.length,
  );
}
