import {
  aheadOf,
  decide,
  latestTurn,
  MAX_PASSED_OVER,
  mayRun,
  ownTurn,
  refusalFor,
  requireWorkAllowed,
  turnKind,
  type Verdict,
} from "./decision.ts";
import { appendEvent, type Draft, todoIn } from "./draft.ts";
import { closeTurn, extendLease, type HeldTurn, keepClaimedWords, REPLY_FENCE, subjectOf, turnId } from "./lease.ts";
import type { Todo, Turn } from "./model.ts";
import { allowanceFor, charge, hasQuota } from "./quota.ts";
import { Refusal } from "./refusal.ts";
import { beginReplying, offerReplies } from "./replies.ts";
import { isAgentsOwn, isClosed, pathsOf, statusOf } from "./status.ts";

export interface Claim {
  ttl_seconds?: number | null;
  resume?: boolean | null;
  /** The caller can take a reply turn. */
  replies?: boolean | null;
  /** `turn.begin` starts work at once; `todo.claim` only takes the todo. */
  running: boolean;
}

export function todoClosed(todo: Todo): Refusal {
  return new Refusal("todo_closed", `${todo.id} is ${todo.stage}. Reopen it first, or choose another todo.`);
}

function heldByPeer(todo: Todo): Refusal {
  const until = todo.lease_expires_at?.toISOString();
  return new Refusal("lease_held", `${todo.holder} holds ${todo.id} until ${until}. Choose another todo, or wait.`);
}

/** A person may act on a todo that an agent holds. Another agent may not. */
export function requireNoPeerHolds({ actor }: Draft, todo: Todo): void {
  if (actor.kind === "agent" && todo.holder && todo.holder !== actor.id) throw heldByPeer(todo);
}

function alreadyInTurn(turn: Turn): Refusal {
  const advice = "Finish it first, or pass resume: true to take it over after a crash.";
  return new Refusal("lease_held", `You already have an open turn, on ${turn.todo}. ${advice}`);
}

/** Two write scopes overlap when one equals or contains the other. */
export function requireFreeScope(draft: Draft, todo: Todo): void {
  const ours = pathsOf(todo);
  const overlaps = (theirs: string) => ours.some((path) => path.startsWith(theirs) || theirs.startsWith(path));
  const rival = draft.facts.held?.find((held) => held.id !== todo.id && held.paths.some(overlaps));
  if (rival) {
    throw new Refusal(
      "scope_conflict",
      `The write scope overlaps that of ${rival.id}, which is held. Wait for that turn to end.`,
    );
  }
}

function requireAble(draft: Draft, todo: Todo): void {
  const { facts, actor, now } = draft;
  const reserved = todo.reserved_until !== null && todo.reserved_until > now;
  const needs =
    reserved && todo.reserved_capability ? [...todo.capabilities, todo.reserved_capability] : todo.capabilities;
  const lacking = needs.find((capability) => !facts.capabilities.includes(capability));
  if (lacking) {
    throw new Refusal("missing_capability", `${todo.id} needs the capability "${lacking}". Leave it to a peer.`);
  }
  if (reserved && todo.reserved_agent && todo.reserved_agent !== actor.id) {
    throw new Refusal("missing_capability", `${todo.id} was handed to ${todo.reserved_agent}. Choose another todo.`);
  }
}

export function isOwnWork(draft: Draft, todo: Todo, agent: string, inReview = todo.stage === "review"): boolean {
  const judged = [...(inReview ? [todo] : []), ...todo.not_by.map((id) => todoIn(draft, id))];
  return judged.some(({ authors }) => authors.includes(agent));
}

function requireNoneAhead(draft: Draft, todo: Todo): void {
  const ahead = aheadOf(draft, todo);
  if (!ahead) return;
  const cause = `A person added ${ahead.id}, and it has waited through ${MAX_PASSED_OVER} turns on agents' own todos.`;
  throw new Refusal("passed_over", `${cause} Take that one first.`);
}

/** The store's search for an agent's next todo mirrors these checks; the property test holds them together. */
function requireClaimable(draft: Draft, todo: Todo): void {
  if (todo.holder) throw heldByPeer(todo);
  if (statusOf(todo) === "blocked") throw refusalFor("blocked");
  if (todo.review_gate) throw refusalFor("in_review");
  if (isOwnWork(draft, todo, draft.actor.id)) {
    throw new Refusal("own_work", `${todo.id} would have you judge your own work. Leave it to a peer.`);
  }
  if (todo.waiting_on.length > 0) throw refusalFor("dependencies");
  if (todo.not_before && todo.not_before > draft.now) throw refusalFor("not_due");
  requireAble(draft, todo);
  requireFreeScope(draft, todo);
  if (!hasQuota(draft)) throw refusalFor("quota_exhausted");
  requireNoneAhead(draft, todo);
}

/** A reply turn has no work to take over, so after a crash it is given up. */
function leaveReplyTurn(draft: Draft, { resume }: Claim): void {
  const turn = ownTurn(draft);
  if (turn?.kind !== "reply" || draft.goal.status !== "active") return;
  if (!resume) throw alreadyInTurn(turn);
  closeTurn(draft, { turn, todo: todoIn(draft, turn.todo) }, { outcome: "expired", reason: "abandoned" });
}

export function claimTodo(draft: Draft, todo: Todo, claim: Claim): HeldTurn {
  const { goal } = draft;
  leaveReplyTurn(draft, claim);
  if (goal.status === "active" && isClosed(todo)) throw todoClosed(todo);
  requireWorkAllowed(goal);
  if (todo.gates[0]) throw refusalFor("gate_open", todo.gates[0]);

  const own = ownTurn(draft);
  if (own && own.todo !== todo.id) throw alreadyInTurn(own);
  if (!own) requireClaimable(draft, todo);
  return takeTurn(draft, todo, claim);
}

/** Decides and, if the answer is yes, claims. */
export function claimNext(draft: Draft, claim: Claim): { verdict: Verdict; hold: HeldTurn | null } {
  leaveReplyTurn(draft, claim);
  if (claim.replies) offerReplies(draft);
  const verdict = decide(draft, claim.replies ?? false);
  if (mayRun(verdict) && verdict.gate)
    return { verdict, hold: takeReplyTurn(draft, verdict.todo, verdict.gate, claim) };
  return { verdict, hold: mayRun(verdict) ? takeTurn(draft, verdict.todo, claim) : null };
}

/** The same decision, with its "no" as a refusal. */
export function claimNextOrRefuse(draft: Draft, claim: Claim): HeldTurn {
  leaveReplyTurn(draft, claim);
  const verdict = decide(draft);
  if (!mayRun(verdict)) throw refusalFor(verdict.reason, verdict.gate);
  return takeTurn(draft, verdict.todo, claim);
}

function takeTurn(draft: Draft, todo: Todo, claim: Claim): HeldTurn {
  const own = ownTurn(draft);
  if (own && !claim.resume) throw alreadyInTurn(own);

  todo.fence += 1;
  const turn = own ? resumeTurn(draft, todo, own) : openTurn(draft, todo);
  todo.holder = turn.agent;
  todo.turn = turn.id;
  todo.running = claim.running;
  extendLease(draft, { turn, todo }, claim.ttl_seconds);
  return { turn, todo };
}

/** It takes a slot like any other turn, and leaves its todo just as it is. */
function takeReplyTurn(draft: Draft, todo: Todo, gate: string, claim: Claim): HeldTurn {
  const turn = newTurn(draft, { kind: "reply", todo: todo.id, gate, fence: REPLY_FENCE });
  // The agent's next turn of work must still be told that the objective has changed.
  turn.goal_revision = latestTurn(draft)?.goal_revision ?? turn.goal_revision;
  extendLease(draft, { turn, todo }, claim.ttl_seconds);
  beginReplying(draft, turn);
  return { turn, todo };
}

function resumeTurn(draft: Draft, todo: Todo, turn: Turn): Turn {
  // Whoever takes over starts afresh: the runner that supervised the turn is gone.
  keepClaimedWords(draft, turn);
  turn.supervised = false;
  turn.claim = null;
  turn.activity = null;
  turn.fence = todo.fence;
  turn.resumed = true;
  turn.objective_changed ||= turn.goal_revision !== draft.goal.revision;
  turn.goal_revision = draft.goal.revision;
  appendEvent(draft, "turn.resumed", {
    todo: todo.id,
    data: { turn: turnId(turn), agent: turn.agent, fence: turn.fence },
  });
  return turn;
}

/** One turn is one lease, one fence and one slot, all taken together. */
function newTurn(draft: Draft, terms: Pick<Turn, "kind" | "todo" | "gate" | "fence">): Turn {
  const { goal, actor } = draft;
  const { kind, fence } = terms;
  const id = draft.newId("turn");
  const [allowance_usd, allowance_tokens] = [allowanceFor(draft, "usd"), allowanceFor(draft, "tokens")];
  const { seq } = appendEvent(draft, "turn.began", { data: { turn: id, kind, fence }, ...subjectOf(terms) });
  const turn: Turn = {
    id,
    goal: goal.id,
    seq,
    ...terms,
    agent: actor.id,
    expires_at: null,
    resumed: false,
    goal_revision: goal.revision,
    objective_changed: (latestTurn(draft)?.goal_revision ?? goal.revision) !== goal.revision,
    began_at: draft.now,
    ended_at: null,
    charged_at: draft.now,
    outcome: null,
    reason: null,
    detail: null,
    supervised: false,
    claim: null,
    activity: null,
    allowance_usd,
    allowance_tokens,
    usd: allowance_usd ?? 0,
    tokens: allowance_tokens ?? 0,
    reported_usd: null,
    reported_tokens: null,
    reported_estimate: false,
    evidence_count: 0,
    new_evidence: false,
    follow_ups: false,
  };
  draft.turns.set(id, turn);
  charge(draft, turn, { slots: 1, usd: turn.usd, tokens: turn.tokens });
  return turn;
}

function openTurn(draft: Draft, todo: Todo): Turn {
  const { goal, actor } = draft;
  const kind = turnKind(goal, todo);
  const turn = newTurn(draft, { kind, todo: todo.id, gate: null, fence: todo.fence });
  if (isAgentsOwn(todo)) goal.own_turns += 1;

  // Work that a reviewer sends back should return to its author.
  if (kind !== "review") {
    if (!todo.authors.includes(actor.id)) todo.authors = [...todo.authors, actor.id];
    todo.last_agent = actor.id;
    todo.last_turn_seq = turn.seq;
  }
  clearReservation(todo);
  return turn;
}

export function clearReservation(todo: Todo): void {
  todo.reserved_agent = null;
  todo.reserved_capability = null;
  todo.reserved_until = null;
}
