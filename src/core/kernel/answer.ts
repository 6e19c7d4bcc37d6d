/** The three ways in which a gate ends. Only an answer can approve. */
import { appendEvent, type Draft, todoIn } from "./draft.ts";
import { closeGate, coveredBy } from "./gate-state.ts";
import { takeBack } from "./lease.ts";
import { type Answer, type Gate, type Goal, type Option, SERVICE } from "./model.ts";
import { Refusal } from "./refusal.ts";
import { complete, requireProof, sendBack, withdrawReview } from "./review.ts";

export interface Choice {
  option: string;
  comment?: string | null;
}

export function chosenOption(gate: Gate, { option, comment }: Choice): Option {
  const chosen = gate.options.find(({ id }) => id === option);
  if (!chosen) {
    const ids = gate.options.map(({ id }) => id).join(", ");
    throw new Refusal("invalid_input", `option: this gate has no option "${option}". Choose one of ${ids}.`);
  }
  if (chosen.effect === "revise" && !comment) {
    throw new Refusal("invalid_input", "comment: a request for changes needs one. Say what should change.");
  }
  return chosen;
}

/** The right to answer is checked when the answer comes, not when the question was asked. */
export function mayAnswer(
  goal: Pick<Goal, "owners" | "approvers">,
  gate: Pick<Gate, "approvers">,
  person: string,
): boolean {
  return goal.owners.includes(person) || (gate.approvers.includes(person) && goal.approvers.includes(person));
}

function requireOpen(gate: Gate): void {
  if (gate.answer) {
    throw new Refusal(
      "already_answered",
      `${gate.answer.by} has already answered "${gate.answer.option}". The first answer stands.`,
    );
  }
  if (gate.status !== "open")
    throw new Refusal("gate_closed", `This gate is ${gate.status}. Ask again if it still matters.`);
}

export function answerGate(draft: Draft, gate: Gate, choice: Choice): void {
  const { actor, goal } = draft;
  const { id: option, effect } = chosenOption(gate, choice);
  if (actor.kind !== "person" || !mayAnswer(goal, gate, actor.id)) {
    throw new Refusal("forbidden", "Only an owner, or an approver whom this gate names, may answer it.");
  }
  requireOpen(gate);
  if (gate.votes.some((vote) => vote.by === actor.id && vote.option === option)) {
    throw new Refusal("already_answered", "Your vote is counted. The gate waits for the other approvers.");
  }

  const answer: Answer = {
    option,
    effect,
    by: actor.id,
    via: actor.via,
    comment: choice.comment ?? null,
    at: draft.now.toISOString(),
  };
  gate.votes = [...gate.votes.filter((vote) => vote.by !== actor.id), answer];
  const agreed = gate.votes.filter((vote) => vote.option === option && mayAnswer(goal, gate, vote.by));
  if (effect === "approve" && agreed.length < gate.needed) {
    appendEvent(draft, "gate.voted", { gate: gate.id, todo: gate.todo, data: { option, via: actor.via } });
    return;
  }

  gate.answer = answer;
  closeGate(draft, gate, "answered", { data: { option, effect, via: actor.via } });
  if (effect === "reject") return keepBlocked(draft, gate);
  if (!gate.todo) return;

  const todo = todoIn(draft, gate.todo);
  if (gate.cause === "spinning") todo.stalls = todo.turns = 0;
  if (gate.kind !== "review") return;
  if (effect === "revise") return sendBack(draft, todo);
  requireProof(draft, todo);
  complete(draft, todo);
}

/** Silence never approves. */
export function expireGate(draft: Draft, gate: Gate): void {
  closeGate(draft, gate, "expired", { by: SERVICE });
  keepBlocked(draft, gate);
}

/** After a "no", or no answer, the block outlives the gate until an owner lifts it. A command just stays unrun. */
function keepBlocked(draft: Draft, gate: Gate): void {
  const covered = coveredBy(draft, gate);
  if (!covered || gate.command !== null) return;
  covered.rejections = [...covered.rejections, gate.id];

  if (!("stage" in covered)) {
    if (covered.status !== "active") return;
    covered.status = "paused";
    appendEvent(draft, "goal.paused", { gate: gate.id });
    return;
  }
  const how = gate.answer ? "rejected" : "expired";
  takeBack(draft, covered, `gate_${how}`, { outcome: "blocked", at: gate.closed_at ?? draft.now });
  withdrawReview(draft, covered, `gate_${how}`);
  covered.stage = "blocked";
  covered.blocker = { by: "gate", reason: gate.answer?.comment ?? `${gate.id}: ${how}` };
  covered.was_rejected = true;
  appendEvent(draft, "todo.blocked", { todo: covered.id, gate: gate.id, data: { by: "gate", origin: covered.origin } });
}

export function withdrawGate(draft: Draft, gate: Gate): void {
  const { actor } = draft;
  const askedAlone = gate.asked_by_kind === actor.kind && gate.asked_by === actor.id && !gate.shared;
  // The vote that answered a gate is not a reason to refuse: "already answered" says more.
  const voted = gate.status === "open" && gate.votes.length > 0;
  if (draft.facts.role !== "owner" && (!askedAlone || voted)) {
    throw new Refusal(
      "forbidden",
      "You may withdraw only a gate that you alone asked and nobody has voted on. Ask an owner.",
    );
  }
  requireOpen(gate);
  dropGate(draft, gate, "withdrawn");
  // A withdrawn request for permission is a "no", which the runner enforces.
  if (gate.command !== null) return;
  // Otherwise an agent could ask, withdraw, and go on as if it had been told yes.
  const todo = actor.kind === "agent" && gate.todo ? todoIn(draft, gate.todo) : null;
  if (todo && (gate.blocks !== "nothing" || (todo.holder ?? actor.id) === actor.id)) todo.review = "person";
}

export function dropGate(draft: Draft, gate: Gate, reason: string): void {
  if (gate.kind === "review" && gate.todo) withdrawReview(draft, todoIn(draft, gate.todo), reason);
  else closeGate(draft, gate, "withdrawn", { data: { reason } });
}
