/**
 * How the graph may change, and how its nodes and their todos follow each other. Nothing is ever deleted, and nothing
 * refuted is taken up again without a reason.
 */
import { addTodos } from "../../core/kernel/add-todos.ts";
import { appendEvent, type Draft, todoIn } from "../../core/kernel/draft.ts";
import { cancelTodo, hasPersonConditions } from "../../core/kernel/edit-todo.ts";
import { markUsed } from "../../core/kernel/goal.ts";
import type { Origin, Todo } from "../../core/kernel/model.ts";
import { notFound, Refusal } from "../../core/kernel/refusal.ts";
import { oneLine } from "../../shared/text.ts";
import {
  claimOf,
  closedBy,
  type Edge,
  EXPLORE,
  frontier,
  type Graph,
  type Node,
  type Outline,
  type Seen,
} from "./graph.ts";

const MAX_NODES = 2000;

/** The graph as a rule changes it, and what must be stored. */
export interface GraphDraft {
  draft: Draft;
  graph: Graph;
  newId(): string;
  nodes: Node[];
  edges: Edge[];
  changed: Set<Outline>;
}

interface NewNode {
  kind: Node["kind"];
  title: string;
  detail?: string | null;
  parent?: string | null;
  evidence?: readonly Seen[] | null;
  reason?: string | null;
}

function nodeIn({ graph }: GraphDraft, id: string): Outline {
  const node = graph.get(id);
  if (!node) throw notFound("node", id);
  return node;
}

function change(editing: GraphDraft, node: Outline, patch: Partial<Outline>): void {
  editing.changed.add(Object.assign(node, patch));
}

function alreadyRefuted({ id, title, reason }: Outline): Refusal {
  const cause = `${id} ("${title}") was refuted: ${reason}`;
  return new Refusal("conflict", `${cause} To take it up again, give a reason that says what is different now.`);
}

/** The same claim again, under the same parent, returns the node that exists. */
export function addNode(editing: GraphDraft, entry: NewNode): { id: string; created: boolean } {
  const { draft, graph } = editing;
  const { kind, title, detail = null, parent = null } = entry;
  if (parent) nodeIn(editing, parent);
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
  const id = editing.newId();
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
  editing.nodes.push(node);
  return { id, created: true };
}

/** One refutation outweighs any support: only a stated reason opens the node again. */
export function link(
  editing: GraphDraft,
  { from, to, kind, evidence }: Pick<Edge, "from" | "to" | "kind" | "evidence">,
): void {
  const { draft } = editing;
  const [source, target] = [nodeIn(editing, from), nodeIn(editing, to)];
  if (source === target) throw new Refusal("invalid_input", "to: a node cannot bear on itself. Name another.");
  if (source.status === "refuted") {
    throw new Refusal("conflict", `${from} was refuted, so nothing follows from it. Add a new finding.`);
  }
  const stamp = appendEvent(draft, "explore.linked", { data: { from, to, kind } });
  editing.edges.push({ ...stamp, from, to, kind, evidence, by: draft.actor.id });
  if (kind === "refutes") change(editing, target, { status: "refuted", reason: source.title, retried: false });
  else if (target.kind === "hypothesis" && target.status !== "refuted")
    change(editing, target, { status: "supported" });
}

export function setStatus(
  editing: GraphDraft,
  id: string,
  status: "open" | "blocked" | "resolved",
  reason: string,
): void {
  const node = nodeIn(editing, id);
  const retry = node.status === "refuted";
  // Otherwise a refuted node could be blocked, then opened, and lose its mark on the way.
  if (retry && status !== "open") throw new Refusal("conflict", `${id} is refuted. It can only be opened again.`);
  if (node.kind === "finding") throw new Refusal("conflict", `${id} is a finding. Refute it, or add a new one.`);
  change(editing, node, {
    status: status === "open" && node.todo ? "exploring" : status,
    reason,
    retried: node.retried || retry,
  });
  appendEvent(editing.draft, retry ? "explore.retried" : "explore.updated", { data: { node: id, status, reason } });
}

const TASKS = {
  question: ({ id }: Outline) =>
    `Look into the question ${id}; explore.get has its details and what is known. With explore.add and parent "${id}", add the hypotheses that could answer it, each one testable. If the findings answer it already, set it to resolved with explore.update, and give the answer as the reason. Then call explore.plan.`,
  hypothesis: ({ id }: Outline) =>
    `Test the hypothesis ${id}; explore.get has its details. Choose the cheapest test that could prove it false, and run it. Record what you saw with explore.add: a finding, with evidence, that supports or refutes "${id}". If it cannot be tested, set it to blocked with explore.update. Then call explore.plan.`,
};

export function nodeIdOf(origin: Origin | undefined): string | undefined {
  return origin?.kind === "service" && origin.id.startsWith("node_") ? origin.id : undefined;
}

export function planFrontier(editing: GraphDraft, limit: number): Todo[] {
  return frontier(editing.graph)
    .slice(0, limit)
    .flatMap((node) => {
      const description = TASKS[node.kind === "question" ? "question" : "hypothesis"](node);
      const origin = { kind: "service", id: node.id, todo: null } as const;
      return addTodos(editing.draft, [{ title: oneLine(`Explore: ${node.title}`, 500), description }], origin).map(
        ({ todo }) => {
          // It is the graph's, so the agent that asked for the plan may not edit or cancel it.
          todo.added_by = null;
          change(editing, node, { status: "exploring", todo: todo.id });
          return todo;
        },
      );
    });
}

/** Work on a closed branch is cancelled, unless an agent or a person is busy with it, or a person has changed it. */
export function prune(editing: GraphDraft): void {
  for (const id of closedBy(editing.graph).keys()) {
    const node = editing.graph.get(id);
    const todo = node?.todo ? todoIn(editing.draft, node.todo) : undefined;
    if (!node || todo?.status !== "todo" || hasPersonConditions(todo)) continue;
    cancelTodo(editing.draft, todo);
    change(editing, node, { todo: null, status: node.status === "exploring" ? "open" : node.status });
  }
}

/** A todo that is done with nothing recorded would only be planned again. */
export function requireRecorded({ graph }: GraphDraft, node: Outline): void {
  const unsettled = (child: Outline) => child.parent === node.id && ["open", "exploring"].includes(child.status);
  if (node.status !== "exploring" || closedBy(graph).has(node.id) || [...graph.values()].some(unsettled)) return;
  const advice = "Add a finding or a hypothesis with explore.add, or settle it with explore.update.";
  throw new Refusal("evidence_required", `Nothing has been recorded for ${node.id}. ${advice}`);
}

export function todoEnded(editing: GraphDraft, node: Outline, cancelled: boolean): void {
  const next = cancelled
    ? ({ status: "blocked", reason: "Its todo was cancelled." } as const)
    : ({ status: "open" } as const);
  change(editing, node, { todo: null, ...(node.status === "exploring" && next) });
  appendEvent(editing.draft, "explore.updated", { data: { node: node.id, status: node.status } });
}
