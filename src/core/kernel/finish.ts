/** What a holder may write, its handoff included, and how it ends its turn. */

import { addTodos, type NewTodo } from "./add-todos.ts";
import { type NewDiff, recordChange } from "./change.ts";
import { clearReservation, isOwnWork } from "./claim.ts";
import { latestTurn, refusalFor, requireWorkAllowed } from "./decision.ts";
import { appendEvent, type Draft, todoIn } from "./draft.ts";
import { addEvidence, type Claimed, requireCheckRun } from "./evidence.ts";
import { closeTurn, type Ending, type HeldTurn, leaseLost, subjectOf, turnId, turnIn } from "./lease.ts";
import { type ClaimedOutcome, type Outage, type Outcome, type Todo, turnScopeOf } from "./model.ts";
import { type Cost, reportCost } from "./quota.ts";
import { Refusal } from "./refusal.ts";
import { onlyReplies } from "./replies.ts";
import { complete, gateOver, requestReview, requireProof, sendBack, withdrawStaleReview } from "./review.ts";
import { judgeTurn } from "./spinning.ts";
import { after } from "./time.ts";

interface HandedOff {
  summary: string;
  next?: string | null;
  verify?: string | null;
  to?: { agent?: string | null; capability?: string | null } | null;
  todos?: NewTodo[] | null;
}

/** Whether any agent of the goal could take the todo under its reservation. */
function someAgentFits(draft: Draft, todo: Todo, inReview: boolean): boolean {
  const needs = [...todo.capabilities, ...(todo.reserved_capability ? [todo.reserved_capability] : [])];
  return (draft.facts.agents ?? []).some(
    ({ id, capabilities }) =>
      (todo.reserved_agent ?? id) === id &&
      needs.every((capability) => capabilities.includes(capability)) &&
      !isOwnWork(draft, todo, id, inReview),
  );
}

/** A reservation ends early once the last agent that it fitted has left, or has lost its token or a capability. */
export function dropUnfitReservation(draft: Draft, todo: Todo): void {
  const reserved = todo.reserved_until !== null && todo.reserved_until > draft.now;
  if (reserved && !someAgentFits(draft, todo, todo.stage === "review")) clearReservation(todo);
}

/**
 * `to` reserves what comes next: the follow-ups if this todo is finished, else this todo.
 * On the way to a review it names the reviewer, unless there are follow-ups, and never an author.
 * The reservation lapses after the length of one turn, so that an absent agent cannot strand the work.
 */
function recordHandoff(
  draft: Draft,
  { turn, todo }: HeldTurn,
  handoff: HandedOff,
  bound: "done" | "review" | "open",
): void {
  const [to_agent, to_capability] = [handoff.to?.agent ?? null, handoff.to?.capability ?? null];
  const followUps = addTodos(draft, handoff.todos ?? [], { kind: "turn", id: turnId(turn), todo: todo.id });
  const added = followUps.filter(({ created }) => created).map((entry) => entry.todo);

  if (to_agent || to_capability) {
    const namesReviewer = bound === "review" && added.length === 0;
    for (const target of bound === "open" || namesReviewer ? [todo] : added) {
      const reservation = { reserved_agent: to_agent, reserved_capability: to_capability };
      if (!someAgentFits(draft, { ...target, ...reservation }, namesReviewer)) continue;
      Object.assign(target, reservation, { reserved_until: after(draft.now, draft.goal.max_turn_seconds) });
    }
  }
  draft.records.handoff.push({
    todo: todo.id,
    turn: turn.id,
    by: turn.agent,
    summary: handoff.summary,
    next: handoff.next ?? null,
    verify: handoff.verify ?? null,
    to_agent,
    to_capability,
    todos: followUps.map((entry) => entry.todo.id),
    ...appendEvent(draft, "handoff.recorded", { todo: todo.id, data: { turn: turnId(turn), to_agent, to_capability } }),
  });
}

export interface Report extends Cost {
  /** Without an outcome the turn stays open. */
  outcome?: Outcome;
  reviewer?: "person" | null;
  evidence?: readonly Claimed[] | null;
  handoff?: HandedOff | null;
  change?: NewDiff | null;
}

export const handsIn = (outcome?: Outcome) => outcome === "done" || outcome === "review";

/** A holder's report. With a turn's token, its outcome is only a claim. */
export function report(draft: Draft, hold: HeldTurn, reported: Report): void {
  const { outcome, reviewer, evidence, handoff = null, change: _change, ...cost } = reported;
  const reportsWork = evidence?.length || reported.change || handoff?.todos?.length || handoff?.to;
  if (hold.turn.kind === "reply" && reportsWork) throw onlyReplies();
  if (!outcome || !turnScopeOf(draft.actor)) return takeReport(draft, hold, reported);
  claimOutcome(draft, hold, { outcome, handoff, reason: null, ...(reviewer && { reviewer }) });
  takeReport(draft, hold, { evidence, ...cost });
}

/** Evidence, a handoff and cost are always taken. Only `done` and `review` can be refused. */
export function takeReport(draft: Draft, hold: HeldTurn, reported: Report): void {
  const { turn, todo } = hold;
  const { outcome, reviewer: _reviewer, evidence, handoff, change, ...cost } = reported;
  if (turn.kind === "reply") {
    // Whatever its outcome and its handoff say, it changes nothing of its todo.
    reportCost(draft, turn, cost);
    return outcome && endOwnTurn(draft, hold, { outcome });
  }
  if (handsIn(outcome)) requireWorkAllowed(draft.goal);
  for (const claimed of evidence ?? []) addEvidence(draft, todo, turn, claimed);
  const finished = reviewAfter(hold, reported) ? "review" : "done";
  if (handoff) recordHandoff(draft, hold, handoff, handsIn(outcome) ? finished : "open");
  if (handsIn(outcome)) {
    requireProof(draft, todo);
    requireCheckRun(draft, todo, turn);
    recordChange(draft, hold, change);
  }
  reportCost(draft, turn, cost);

  if (outcome) {
    endOwnTurn(draft, hold, { outcome });
    moveOn(draft, hold, { ...reported, outcome });
    judgeTurn(draft, hold);
  }
  withdrawStaleReview(draft, todo);
}

/** With a turn's token, an outcome is only a claim. It needs no proof yet, as the runner is about to look for that. */
function claimOutcome(draft: Draft, { turn, todo }: HeldTurn, claim: ClaimedOutcome): void {
  const { outcome } = claim;
  if (handsIn(outcome) && turn.kind !== "reply") {
    requireWorkAllowed(draft.goal);
    const gate = gateOver(draft, todo);
    if (gate) throw refusalFor("gate_open", gate);
  }
  turn.claim = claim;
  appendEvent(draft, "turn.claimed", { ...subjectOf(turn), data: { turn: turnId(turn), agent: turn.agent, outcome } });
}

/** The holder has had the last word, so what its command claimed is of no more use. */
function endOwnTurn(draft: Draft, hold: HeldTurn, ending: Ending): void {
  hold.turn.claim = null;
  closeTurn(draft, hold, ending);
}

/** Whose review must follow if the work is handed in, if anyone's. */
function reviewAfter({ turn, todo }: HeldTurn, { outcome, reviewer }: Report): "agent" | "person" | null {
  const person = outcome === "review" || todo.review === "person" || todo.person_review ? "person" : null;
  return turn.kind === "review" ? person : (reviewer ?? todo.review ?? person);
}

function moveOn(draft: Draft, hold: HeldTurn, reported: Report & { outcome: Outcome }): void {
  const { turn, todo } = hold;
  switch (reported.outcome) {
    case "done":
    case "review": {
      const reviewer = reviewAfter(hold, reported);
      return reviewer ? requestReview(draft, todo, reviewer) : complete(draft, todo);
    }
    case "blocked":
      todo.stage = "blocked";
      todo.blocker = { by: "agent", reason: reported.handoff?.summary ?? "" };
      appendEvent(draft, "todo.blocked", { todo: todo.id, data: { by: "agent", origin: todo.origin } });
      return;
    case "continue":
      if (turn.kind === "review") sendBack(draft, todo);
      return;
    case "no_progress":
      return;
  }
}

export function markRunning(draft: Draft, { todo }: HeldTurn): void {
  if (todo.running) return;
  todo.running = true;
  appendEvent(draft, "todo.running", { todo: todo.id });
}

/** It is no event: a turn may report every few seconds, and neither the history nor a chat should grow with that. */
export function reportProgress(draft: Draft, { turn }: HeldTurn, activity: string, cost: Cost): void {
  turn.activity = activity;
  reportCost(draft, turn, cost);
  draft.goal.activity_seq += 1;
}

export interface Release extends Cost {
  reason?: Outage | null;
  detail?: string | null;
}

/** Gives the todo back as it is. A review that is released still awaits its reviewer. */
export function release(draft: Draft, hold: HeldTurn, { reason = null, detail = null, ...cost }: Release): void {
  reportCost(draft, hold.turn, cost);
  if (turnScopeOf(draft.actor)) {
    return claimOutcome(draft, hold, { outcome: "continue", handoff: null, reason, ...(detail && { detail }) });
  }
  hold.turn.detail = detail;
  endOwnTurn(draft, hold, { outcome: "continue", reason: reason ?? "released" });
  judgeTurn(draft, hold);
}

/** Records a turn's cost, even after its lease is lost, and ends the turn if it is still open. */
export function spend(draft: Draft, id: string | null | undefined, cost: Cost): void {
  const turn = id ? turnIn(draft, id) : latestTurn(draft);
  if (!turn)
    throw new Refusal("no_turn", "You have had no turn in this goal. Claim a todo first; that takes the slot.");
  const superseded = id && id !== turnId(turn) && turn.ended_at === null;
  if (turn.agent !== draft.actor.id || superseded) throw leaseLost(turn.todo);
  const scope = turnScopeOf(draft.actor);
  if (scope && scope.turn !== turn.id) {
    throw new Refusal("forbidden", "turn: this token can report only its own turn's cost. Leave turn out.");
  }

  if (turn.ended_at === null) {
    // In the step-by-step protocol this call follows the outcome, which it must not replace.
    const outcome = scope && turn.claim ? undefined : "continue";
    report(draft, { turn, todo: todoIn(draft, turn.todo) }, { ...cost, outcome });
  } else if (reportCost(draft, turn, cost)) {
    appendEvent(draft, "turn.charged", { ...subjectOf(turn), data: { turn: turnId(turn) } });
  }
}
