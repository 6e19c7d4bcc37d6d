/** Changing a todo from outside a turn. An owner may do all of it; an agent, little. */
import { isDeepStrictEqual } from "node:util";
import { dependencyState, fieldsOf, type TodoPatch } from "./add-todos.ts";
import { clearReservation, requireFreeScope, requireNoPeerHolds, todoClosed } from "./claim.ts";
import { requireNotClosed } from "./decision.ts";
import { appendEvent, type Draft, gateIn } from "./draft.ts";
import { closeGate } from "./gate-state.ts";
import { takeBack } from "./lease.ts";
import { type Todo, type TodoFields, turnScopeOf } from "./model.ts";
import { Refusal } from "./refusal.ts";
import { withdrawReview, withdrawStaleReview } from "./review.ts";
import { askIfSpinning } from "./spinning.ts";
import { isClosed } from "./status.ts";

const REVIEW_RANK = [null, "agent", "person"];

export function requireEditor(draft: Draft, todo: Todo): void {
  const { actor } = draft;
  if (draft.facts.role === "owner") return;
  if (actor.kind !== "agent" || todo.added_by !== actor.id) {
    throw new Refusal("forbidden", `Only an owner, or the agent that added ${todo.id}, may change it. Ask an owner.`);
  }
  if (todo.gates.length > 0 || todo.review_gate || todo.was_rejected) {
    throw new Refusal(
      "forbidden",
      `A gate covers ${todo.id}, or a person has stopped it, so only an owner may change it.`,
    );
  }
}

/** Refuses unless the caller may change this todo, and it is still there to change. */
export function requireChangeable(draft: Draft, todo: Todo): void {
  requireEditor(draft, todo);
  requireNotClosed(draft.goal);
  if (isClosed(todo)) throw todoClosed(todo);
  requireNoPeerHolds(draft, todo);
}

/** The runner checks the todo as it was when the turn began, so the turn's own token may not move it out of reach. */
function requireNotUnderCheck({ actor }: Draft, todo: Todo, attempt: string): void {
  if (turnScopeOf(actor) && todo.holder === actor.id) {
    throw new Refusal(
      "forbidden",
      `A turn's token cannot ${attempt} the todo that it is working on. State an outcome with turn.finish, and say why in its handoff.`,
    );
  }
}

function changesCheck(todo: Todo, next: TodoFields): boolean {
  return todo.check?.toLowerCase() !== next.check?.toLowerCase();
}

function lowersTheBar(todo: Todo, next: TodoFields): boolean {
  return (
    todo.requires.some((kind) => !next.requires.includes(kind)) ||
    (todo.check !== null && changesCheck(todo, next)) ||
    REVIEW_RANK.indexOf(next.review) < REVIEW_RANK.indexOf(todo.review) ||
    // A monitor is never spinning, so becoming one would be a way out.
    (todo.turns > 0 && !todo.every_seconds && next.every_seconds !== null) ||
    todo.not_by.some((id) => !next.not_by.includes(id)) ||
    (todo.beats !== null && !isDeepStrictEqual(todo.beats, next.beats))
  );
}

export function editTodo(draft: Draft, todo: Todo, { key, ...patch }: TodoPatch & { key?: string | null }): void {
  const given = Object.fromEntries(Object.entries(patch).filter(([, value]) => value !== undefined));
  const next = fieldsOf({ ...todo, ...given, title: patch.title ?? todo.title });
  if (draft.facts.role !== "owner" && lowersTheBar(todo, next)) {
    throw new Refusal(
      "forbidden",
      "Only an owner may lower requires, review, not_by or beats, change a check, or make a started todo a monitor. Ask one with gate.ask.",
    );
  }
  requireChangeable(draft, todo);
  if (!todo.every_seconds && next.every_seconds) requireNotUnderCheck(draft, todo, "make a monitor of");
  if (changesCheck(todo, next)) requireNotUnderCheck(draft, todo, "choose the check of");
  if (draft.facts.cycle) {
    throw new Refusal("dependency_cycle", `depends_on: ${todo.id} would wait for itself. Remove that dependency.`);
  }

  const namesake = key && [...draft.todos.values()].find((other) => other.key === key && other !== todo);
  if (namesake) throw new Refusal("already_exists", `key: ${namesake.id} has it already. Choose another.`);

  const changed = Object.entries(key === undefined ? next : { ...next, key }).filter(
    ([field, value]) => !isDeepStrictEqual(value, Reflect.get(todo, field)),
  );
  if (changed.length === 0) return;
  Object.assign(todo, Object.fromEntries(changed));
  if (patch.depends_on !== undefined) Object.assign(todo, dependencyState(draft, todo.depends_on));
  if (todo.holder) requireFreeScope(draft, todo);
  todo.epoch += 1;
  appendEvent(draft, "todo.edited", { todo: todo.id, data: { fields: changed.map(([field]) => field) } });
  withdrawStaleReview(draft, todo);
}

export function cancelTodo(draft: Draft, todo: Todo): void {
  requireChangeable(draft, todo);
  requireNotUnderCheck(draft, todo, "cancel");
  // An agent must not undo an owner's decision, nor drop a turn from its own record.
  if (draft.facts.role === "owner") todo.was_rejected = true;
  else if (todo.holder) todo.turns += 1;
  takeBack(draft, todo, "cancelled");
  withdrawReview(draft, todo, "todo_cancelled");
  for (const id of todo.gates) closeGate(draft, gateIn(draft, id), "withdrawn", { data: { reason: "todo_cancelled" } });
  todo.stage = "cancelled";
  todo.blocker = null;
  todo.closed_at = draft.now;
  appendEvent(draft, "todo.cancelled", { todo: todo.id, data: { origin: todo.origin } });
}

export function reopenTodo(draft: Draft, todo: Todo): void {
  const stoppedByAgent = draft.actor.kind === "agent" && todo.blocker?.by === "agent";
  if (!stoppedByAgent) requireEditor(draft, todo);
  requireNotClosed(draft.goal);

  if (todo.stage === "open" && todo.cancelled_dependencies[0]) {
    const cause = `${todo.id} waits on ${todo.cancelled_dependencies[0]}, which is cancelled.`;
    throw new Refusal("dependencies", `${cause} Reopen that one, or edit depends_on.`);
  }
  if (todo.stage === "open") return;
  requireNoPeerHolds(draft, todo);

  const from = todo.stage;
  withdrawReview(draft, todo, "todo_reopened");
  todo.stage = "open";
  todo.blocker = null;
  todo.rejections = [];
  todo.closed_at = null;
  todo.epoch += 1;
  clearReservation(todo);
  // An agent must not be able to clear its own record of spinning.
  if (draft.facts.role === "owner") todo.stalls = todo.turns = 0;
  appendEvent(draft, "todo.reopened", { todo: todo.id, data: { from } });
  askIfSpinning(draft, todo);
}

export function revokeLease(draft: Draft, todo: Todo): void {
  takeBack(draft, todo, "revoked");
}
