import { isDeepStrictEqual } from "node:util";
import type { Draft } from "./draft.ts";
import type { Change, Status, Todo } from "./model.ts";

export function isClosed(todo: Todo): boolean {
  return todo.stage === "done" || todo.stage === "cancelled";
}

/** Explore's todos have the origin `service`, but it is agents that plan them. */
export function isAgentsOwn({ added_by, origin }: Todo): boolean {
  return added_by !== null || origin.kind === "service";
}

function isPersonsOwn(todo: Todo): boolean {
  return !isAgentsOwn(todo) && ["person", "admin", "gate", "import"].includes(todo.origin.kind);
}

/** A lane publishes its own work, and a todo that changed no file has nothing to land. */
export function landableChange({ change, origin }: Todo): Change | null {
  return change && change.diff.files > 0 && origin.kind !== "lane" ? change : null;
}

function isUnlanded(todo: Todo): boolean {
  return todo.stage === "done" && (landableChange(todo)?.landing ?? "landed") !== "landed";
}

/** Sets when a todo is next due. A time that a person set stands until it has passed. Returns whether it gave way. */
export function reschedule(draft: Draft, todo: Todo, due: Date | null): boolean {
  if (todo.person_fields.includes("not_before")) {
    if (todo.not_before && todo.not_before > draft.now) return false;
    // From here on a monitor's time is its cadence, which a moved ref may cut short.
    if (todo.every_seconds) todo.person_fields = todo.person_fields.filter((field) => field !== "not_before");
  }
  todo.not_before = due;
  return true;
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
    todo.unlanded = isUnlanded(todo);
    // Only a turn ends the wait. If being gated or blocked did, an agent could restart it at will.
    if (todo.claimable && isPersonsOwn(todo)) todo.waiting_since ??= goal.own_turns;

    const paths = pathsOf(todo);
    if (!isDeepStrictEqual(paths, todo.paths)) todo.paths = paths;

    const watched = watchedRefs(todo);
    if (!isDeepStrictEqual(watched, todo.watched_refs)) {
      goal.watchers += Math.sign(watched.length) - Math.sign(todo.watched_refs.length);
      todo.watched_refs = watched;
    }
  }
}
