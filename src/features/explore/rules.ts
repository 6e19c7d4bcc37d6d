/** How the graph may change. Nothing is ever deleted, and nothing refuted is taken up again without a reason. */
import { appendEvent, type Draft } from "../../core/kernel/draft.ts";
import { markUsed } from "../../core/kernel/goal.ts";
import { notFound, Refusal } from "../../core/kernel/refusal.ts";
import { claimOf, closedBy, type Edge, EXPLORE, type Graph, type Node, type Outline, type Seen } from "./graph.ts";

export const MAX_NODES = 2000;

/** The graph as a rule changes it, and what must be stored. */
export interface Sheet {
  draft: Draft;
  graph: Graph;
  newId(): string;
  nodes: Node[];
  edges: Edge[];
  changed: Set<Outline>;
}

export interface NewNode {
  kind: Node["kind"];
  title: string;
  detail?: string | null;
  parent?: string | null;
  evidence?: readonly Seen[] | null;
  reason?: string | null;
}

export function nodeIn({ graph }: Sheet, id: string): Outline {
  const node = graph.get(id);
  if (!node) throw notFound("node", id);
  return node;
}

export function change(sheet: Sheet, node: Outline, patch: Partial<Outline>): void {
  sheet.changed.add(Object.assign(node, patch));
}

function alreadyRefuted({ id, title, reason }: Outline): Refusal {
  const cause = `${id} ("${title}") was refuted: ${reason}`;
  return new Refusal("conflict", `${cause} To take it up again, give a reason that says what is different now.`);
}

/** The same claim again, under the same parent, returns the node that exists. */
export function addNode(sheet: Sheet, entry: NewNode): { id: string; created: boolean } {
  const { draft, graph } = sheet;
  const { kind, title, detail = null, parent = null } = entry;
  if (parent) nodeIn(sheet, parent);
  const claim = claimOf(title);
  const twins = [...graph.values()].filter((node) => node.kind === kind && claimOf(node.title) === claim);
  const closed = closedBy(graph);
  const refutation = (id: string | null) => [closed.get(id ?? "")].find((cause) => cause?.status === "refuted");
  const standing = twins.find((node) => node.parent === parent && !refutation(node.id));
  if (standing) return { id: standing.id, created: false };

  const refuted =
    twins.find(({ status }) => status === "refuted") ?? (kind === "finding" ? undefined : refutation(parent));
  if (refuted && !entry.reason) throw alreadyRefuted(refuted);
  if (graph.size >= MAX_NODES) {
    throw new Refusal("limit_reached", `A goal's graph may have ${MAX_NODES} nodes. Go on in a new goal.`);
  }
  const id = sheet.newId();
  markUsed(draft, EXPLORE);
  const node: Node = {
    ...appendEvent(draft, "explore.added", { data: { node: id, kind } }),
    id,
    kind,
    title,
    detail,
    parent,
    status: kind === "finding" ? "resolved" : "open",
    reason: (refuted && entry.reason) ?? null,
    retried: refuted !== undefined,
    todo: null,
    evidence: entry.evidence ?? [],
    by: draft.actor.id,
  };
  if (refuted) appendEvent(draft, "explore.retried", { data: { node: id, refuted: refuted.id } });
  graph.set(id, node);
  sheet.nodes.push(node);
  return { id, created: true };
}

/** One refutation outweighs any support: only a stated reason opens the node again. */
export function link(
  sheet: Sheet,
  { from, to, kind, evidence }: Pick<Edge, "from" | "to" | "kind" | "evidence">,
): void {
  const { draft } = sheet;
  const [source, target] = [nodeIn(sheet, from), nodeIn(sheet, to)];
  if (source === target) throw new Refusal("invalid_input", "to: a node cannot bear on itself. Name another.");
  if (source.status === "refuted") {
    throw new Refusal("conflict", `${from} was refuted, so nothing follows from it. Add a new finding.`);
  }
  const stamp = appendEvent(draft, "explore.linked", { data: { from, to, kind } });
  sheet.edges.push({ ...stamp, from, to, kind, evidence, by: draft.actor.id });
  if (kind === "refutes") change(sheet, target, { status: "refuted", reason: source.title, retried: false });
  else if (target.kind === "hypothesis" && target.status !== "refuted") change(sheet, target, { status: "supported" });
}

export function setStatus(sheet: Sheet, id: string, status: "open" | "blocked" | "resolved", reason: string): void {
  const node = nodeIn(sheet, id);
  const retry = node.status === "refuted";
  // Otherwise a refuted node could be blocked, then opened, and lose its mark on the way.
  if (retry && status !== "open") throw new Refusal("conflict", `${id} is refuted. It can only be opened again.`);
  if (node.kind === "finding") throw new Refusal("conflict", `${id} is a finding. Refute it, or add a new one.`);
  change(sheet, node, {
    status: status === "open" && node.todo ? "exploring" : status,
    reason,
    retried: node.retried || retry,
  });
  appendEvent(sheet.draft, retry ? "explore.retried" : "explore.updated", { data: { node: id, status, reason } });
}
