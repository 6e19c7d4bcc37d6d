import { isDeepStrictEqual } from "node:util";
import type { Draft } from "./draft.ts";
import type { Status, Todo } from "./model.ts";

export function isClosed(todo: Todo): boolean {
  return todo.stage === "done" || todo.stage === "cancelled";
}

/** A status is never set, only derived, so it cannot disagree with the lease or the gates. */
export function statusOf(todo: Todo): Status {
  if (todo.stage === "done" || todo.stage === "cancelled") return todo.stage;
  if (todo.blocker?.by === "gate") return "blocked";
  if (todo.gates.length > 0) return "user_gate";
  if (todo.holder) return todo.running ? "running" : "claimed";
  if (todo.cancelled_dependencies.length > 0 && !todo.review_gate) return "blocked";
  return todo.stage === "open" ? "todo" : todo.stage;
}

/** A write scope as a prefix that ends at a segment: `src/**` and `src` both give `src/`. */
function pathOf(scope: string): string {
  return scope === "**" ? "" : `${scope.replace(/\/\*\*$/, "")}/`;
}

export function pathsOf(todo: Pick<Todo, "write_scope">): string[] {
  return todo.write_scope.map(pathOf);
}

/** A review is withdrawn, and a monitor is due, when one of these refs moves. */
function watchedRefs(todo: Todo): string[] {
  if (todo.stage === "review") return todo.review_basis.map(({ ref }) => ref);
  if (todo.stage !== "open" || !todo.every_seconds) return [];
  return [...new Set(todo.proof.flatMap(({ ref }) => ref ?? []))];
}

/** Brings each todo's derived columns, and the goal's counts, up to date with what a rule did. */
export function refreshStatuses(draft: Draft): void {
  const { goal } = draft;
  const stored = new Set(draft.facts.todos?.map(({ id }) => id));
  for (const todo of draft.todos.values()) {
    const status = statusOf(todo);
    if (status !== todo.status || !stored.has(todo.id)) {
      const counts = { ...goal.counts };
      if (stored.has(todo.id)) counts[todo.status] -= 1;
      counts[status] += 1;
      goal.counts = counts;
      todo.status = status;
    }
    todo.claimable = todo.waiting_on.length === 0 && (status === "todo" || (status === "review" && !todo.review_gate));

    const paths = pathsOf(todo);
    if (!isDeepStrictEqual(paths, todo.paths)) todo.paths = paths;

    const watched = watchedRefs(todo);
    if (!isDeepStrictEqual(watched, todo.watched_refs)) {
      goal.watchers += Math.sign(watched.length) - Math.sign(todo.watched_refs.length);
      todo.watched_refs = watched;
    }
  }
}
