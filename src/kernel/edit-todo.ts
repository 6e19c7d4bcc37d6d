/** Changing a todo from outside a turn. An owner may do all of it; an agent, little. */
import { isDeepStrictEqual } from "node:util";
import { dependencyState, fieldsOf, type TodoPatch } from "./add-todos.ts";
import { clearReservation, heldByPeer, requireFreeScope, todoClosed } from "./claim.ts";
import { requireNotClosed } from "./decision.ts";
import { announce, type Draft, gateIn } from "./draft.ts";
import { closeGate } from "./gate-state.ts";
import { takeBack } from "./lease.ts";
import type { Todo, TodoFields } from "./model.ts";
import { Refusal } from "./refusal.ts";
import { ensureReviewer, withdrawReview, withdrawStaleReview } from "./review.ts";
import { isClosed } from "./status.ts";

const REVIEW_RANK = [null, "agent", "person"];

export function requireEditor(draft: Draft, todo: Todo): void {
  const { actor } = draft;
  if (draft.facts.role === "owner") return;
  if (actor.kind !== "agent" || todo.added_by !== actor.id) {
    throw new Refusal("forbidden", `Only an owner, or the agent that added ${todo.id}, may change it. Ask an owner.`);
  }
  if (todo.gates.length > 0 || todo.review_gate || todo.was_rejected) {
    throw new Refusal("forbidden", `A gate covers or has rejected ${todo.id}, so only an owner may change it.`);
  }
}

/** Refuses unless the caller may change this todo, and it is still there to change. */
export function requireChangeable(draft: Draft, todo: Todo): void {
  requireEditor(draft, todo);
  requireNotClosed(draft.goal);
  if (isClosed(todo)) throw todoClosed(todo);
  if (draft.actor.kind === "agent" && todo.holder && todo.holder !== draft.actor.id) throw heldByPeer(todo);
}

function lowersTheBar(todo: Todo, next: TodoFields): boolean {
  return (
    todo.requires.some((kind) => !next.requires.includes(kind)) ||
    REVIEW_RANK.indexOf(next.review) < REVIEW_RANK.indexOf(todo.review) ||
    todo.not_by.some((id) => !next.not_by.includes(id)) ||
    (todo.beats !== null && !isDeepStrictEqual(todo.beats, next.beats))
  );
}

export function editTodo(draft: Draft, todo: Todo, patch: TodoPatch): void {
  const given = Object.fromEntries(Object.entries(patch).filter(([, value]) => value !== undefined));
  const next = fieldsOf({ ...todo, ...given, title: patch.title ?? todo.title });
  if (draft.facts.role !== "owner" && lowersTheBar(todo, next)) {
    throw new Refusal("forbidden", "Only an owner may lower requires, review, not_by or beats. Ask one with gate.ask.");
  }
  requireChangeable(draft, todo);
  if (draft.facts.cycle) {
    throw new Refusal("dependency_cycle", `depends_on: ${todo.id} would wait for itself. Remove that dependency.`);
  }

  const changed = Object.entries(next).filter(([field, value]) => !isDeepStrictEqual(value, Reflect.get(todo, field)));
  if (changed.length === 0) return;
  Object.assign(todo, Object.fromEntries(changed));
  if (patch.depends_on !== undefined) Object.assign(todo, dependencyState(draft, todo.depends_on));
  if (todo.holder) requireFreeScope(draft, todo);
  todo.epoch += 1;
  announce(draft, "todo.edited", { todo: todo.id, data: { fields: changed.map(([field]) => field) } });
  withdrawStaleReview(draft, todo);
  ensureReviewer(draft, todo);
}

export function cancelTodo(draft: Draft, todo: Todo): void {
  requireChangeable(draft, todo);
  takeBack(draft, todo, "cancelled");
  withdrawReview(draft, todo, "todo_cancelled");
  for (const id of todo.gates) closeGate(draft, gateIn(draft, id), "withdrawn", { data: { reason: "todo_cancelled" } });
  todo.stage = "cancelled";
  todo.blocker = null;
  todo.closed_at = draft.now;
  announce(draft, "todo.cancelled", { todo: todo.id, data: { origin: todo.origin } });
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
  announce(draft, "todo.reopened", { todo: todo.id, data: { from } });
}

export function revokeLease(draft: Draft, todo: Todo): void {
  takeBack(draft, todo, "revoked");
}
