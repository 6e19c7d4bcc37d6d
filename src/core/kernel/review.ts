/** How a todo becomes done: at once, or through a review. */
import { refusalFor } from "./decision.ts";
import { appendEvent, type Draft, gateIn } from "./draft.ts";
import { isCurrent, isFresh, missingProof } from "./evidence.ts";
import { closeGate, openGate } from "./gate-state.ts";
import { takeBack } from "./lease.ts";
import { SERVICE, type Todo } from "./model.ts";
import { Refusal } from "./refusal.ts";
import { reviewQuestion } from "./service-questions.ts";
import { reschedule } from "./status.ts";

function basisMoved(draft: Draft, todo: Todo): boolean {
  return todo.review_basis.some(({ ref, epoch }) => !isCurrent(draft, ref, epoch));
}

export function gateOver(draft: Draft, todo: Todo): string | undefined {
  return todo.gates[0] ?? draft.goal.gates[0];
}

/** Done needs fresh proof, no open gate over the todo, and no dependency that has appeared or been reopened meanwhile. */
export function requireProof(draft: Draft, todo: Todo): void {
  const gate = gateOver(draft, todo);
  if (gate) throw refusalFor("gate_open", gate);
  if (todo.waiting_on.length > 0) throw refusalFor("dependencies");
  if (todo.stage === "review" && basisMoved(draft, todo)) {
    throw new Refusal("evidence_stale", `${todo.id} has changed since it went to review. Send it back with continue.`);
  }
  const missing = missingProof(draft, todo);
  if (missing) throw missing;
}

export function complete(draft: Draft, todo: Todo): void {
  if (todo.stage === "review") appendEvent(draft, "review.accepted", { todo: todo.id });
  todo.stage = "done";
  todo.closed_at = draft.now;
  draft.goal.progress_at = draft.now;
  appendEvent(draft, "todo.done", { todo: todo.id, data: { origin: todo.origin } });
}

export function requestReview(draft: Draft, todo: Todo, wanted: "agent" | "person"): void {
  const by = wanted === "agent" && draft.facts.reviewable?.includes(todo.id) ? "agent" : "person";
  todo.stage = "review";
  reschedule(draft, todo, null);
  todo.review_basis = todo.proof.flatMap((proof) =>
    proof.ref !== null && isFresh(draft, todo, proof) ? { ref: proof.ref, epoch: proof.epoch } : [],
  );
  appendEvent(draft, "review.requested", { todo: todo.id, data: { by } });
  if (by === "person") askPerson(draft, todo);
}

function askPerson(draft: Draft, todo: Todo): void {
  todo.person_review = true;
  const handoff = draft.records.handoff.findLast((record) => record.todo === todo.id);
  openGate(draft, reviewQuestion(draft.goal, todo, handoff?.summary ?? null), SERVICE);
}

/** With no other able agent left, a waiting review becomes a person's. */
export function ensureReviewer(draft: Draft, todo: Todo): void {
  if (todo.stage !== "review" || todo.review_gate || todo.holder || draft.goal.status === "closed") return;
  if (!draft.facts.reviewable?.includes(todo.id)) askPerson(draft, todo);
}

export function sendBack(draft: Draft, todo: Todo): void {
  todo.stage = "open";
  todo.epoch += 1;
  appendEvent(draft, "review.sent_back", { todo: todo.id });
}

export function withdrawReview(draft: Draft, todo: Todo, reason: string): void {
  if (todo.stage !== "review") return;
  if (todo.review_gate) closeGate(draft, gateIn(draft, todo.review_gate), "withdrawn", { data: { reason } });
  takeBack(draft, todo, "review_withdrawn");
  todo.stage = "open";
  appendEvent(draft, "review.withdrawn", { todo: todo.id, data: { reason } });
}

/** A review is of the revision that was submitted. If that has moved on, there is nothing to accept. */
export function withdrawStaleReview(draft: Draft, todo: Todo): void {
  if (todo.stage !== "review") return;
  if (basisMoved(draft, todo) || missingProof(draft, todo)?.code === "evidence_stale") {
    withdrawReview(draft, todo, "evidence_stale");
  }
}
