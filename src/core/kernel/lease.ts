import { ownTurn, requireWorkAllowed } from "./decision.ts";
import { appendEvent, type Draft, todoIn } from "./draft.ts";
import type { Actor, Todo, Turn } from "./model.ts";
import { chargeAsOf, neverReachedModel, settle } from "./quota.ts";
import { notFound, Refusal } from "./refusal.ts";
import { REPLY_SECONDS } from "./replies.ts";
import { after, earliest } from "./time.ts";

const DEFAULT_TTL_SECONDS = 2700;

/** No lease on a todo has this fence, so nothing that a reply turn sends can pass for its holder's. */
export const REPLY_FENCE = 0;

/** A turn and its todo. */
export interface HeldTurn {
  turn: Turn;
  todo: Todo;
}

/** A resume gives the turn a new id, so that the process that had the old one can no longer write. */
export function turnId(turn: Pick<Turn, "id" | "resumed" | "fence">): string {
  return turn.resumed ? `${turn.id}-${turn.fence}` : turn.id;
}

/** What a turn's events are about. A reply turn is no news of its todo, so nothing that follows a todo stirs for it. */
export function subjectOf({ kind, todo, gate }: Pick<Turn, "kind" | "todo" | "gate">) {
  return kind === "reply" ? { gate } : { todo };
}

export function turnRowId(id: string): string {
  return id.replace(/-\d+$/, "");
}

export function turnIn(draft: Draft, id: string): Turn {
  const turn = draft.turns.get(turnRowId(id));
  if (!turn) throw notFound("turn", id);
  return turn;
}

export function leaseLost(todo: string): Refusal {
  return new Refusal("lease_lost", `You no longer hold ${todo}. Stop working on it, and begin a new turn.`);
}

/** A lease ends by the clock, whether or not the expiry job has noticed. */
function holds(draft: Draft, todo: Todo, fence: number): boolean {
  const live = todo.lease_expires_at !== null && todo.lease_expires_at > draft.now;
  return live && todo.holder === draft.actor.id && todo.fence === fence;
}

export function leaseEnd({ turn, todo }: HeldTurn): Date | null {
  return turn.kind === "reply" ? turn.expires_at : todo.lease_expires_at;
}

/** Whether this is the calling agent's turn, and its lease still stands. */
export function isInTurn(draft: Draft, { turn, todo }: HeldTurn): boolean {
  if (turn.kind !== "reply") return holds(draft, todo, turn.fence);
  return turn.agent === draft.actor.id && turn.expires_at !== null && turn.expires_at > draft.now;
}

export function requireHolder(draft: Draft, todo: Todo, fence: number): HeldTurn {
  const reply = fence === REPLY_FENCE ? ownTurn(draft) : undefined;
  if (reply?.kind === "reply" && reply.todo === todo.id) return requireOwnTurn(draft, reply.id);
  if (!todo.turn || !holds(draft, todo, fence)) throw leaseLost(todo.id);
  return { todo, turn: turnIn(draft, todo.turn) };
}

/** A turn's id stands for its fence. */
export function requireOwnTurn(draft: Draft, id: string): HeldTurn {
  const turn = turnIn(draft, id);
  if (turnId(turn) !== id) throw leaseLost(turn.todo);
  const hold = { turn, todo: todoIn(draft, turn.todo) };
  if (!isInTurn(draft, hold)) throw leaseLost(turn.todo);
  return hold;
}

export function extendLease(draft: Draft, { turn, todo }: HeldTurn, ttlSeconds?: number | null): void {
  const { goal, now } = draft;
  const isReply = turn.kind === "reply";
  const longest = after(turn.began_at, Math.min(goal.max_turn_seconds, isReply ? REPLY_SECONDS : Infinity));
  const given = leaseEnd({ turn, todo });
  // A limit that was lowered during the turn stops it growing, but does not take back what was given.
  const limit = given && given > longest ? given : longest;
  const expires = earliest(limit, after(now, ttlSeconds ?? DEFAULT_TTL_SECONDS));
  if (isReply) turn.expires_at = expires;
  else todo.lease_expires_at = expires;
  goal.leases_due_at = earliest(goal.leases_due_at, expires);
}

export function renewLease(draft: Draft, hold: HeldTurn, ttlSeconds?: number | null): void {
  if (hold.turn.kind !== "reply" || draft.goal.status !== "active") requireWorkAllowed(draft.goal);
  extendLease(draft, hold, ttlSeconds);
  appendEvent(draft, "lease.renewed", { data: { turn: turnId(hold.turn) }, ...subjectOf(hold.turn) });
}

export interface Ending {
  outcome: NonNullable<Turn["outcome"]>;
  reason?: string | null;
  at?: Date;
  by?: Actor;
}

/** When no runner will send a claim's handoff on, its words are kept. Its follow-ups and its `to` take no effect. */
export function keepClaimedWords(draft: Draft, turn: Turn): void {
  if (!turn.claim?.handoff || turn.kind === "reply") return;
  const { summary, next = null, verify = null } = turn.claim.handoff;
  const unreserved = { to_agent: null, to_capability: null };
  const stamp = appendEvent(draft, "handoff.recorded", {
    todo: turn.todo,
    by: { kind: "agent", id: turn.agent },
    data: { turn: turnId(turn), ...unreserved },
  });
  const author = { todo: turn.todo, turn: turn.id, by: turn.agent };
  draft.records.handoff.push({ ...stamp, ...author, summary, next, verify, ...unreserved, todos: [] });
}

/** Ends the turn, counts it however it ended, and frees the todo. What becomes of the todo is for the caller to say. */
export function closeTurn(draft: Draft, { turn, todo }: HeldTurn, ending: Ending): void {
  const { outcome, reason = null, at = draft.now, by } = ending;
  keepClaimedWords(draft, turn);
  turn.ended_at = at;
  turn.outcome = outcome;
  turn.reason = reason;
  turn.activity = null;
  chargeAsOf(draft, turn, at);
  settle(draft, turn);
  if (turn.kind === "reply") {
    turn.expires_at = null;
    draft.goal.replying = draft.goal.replying.filter((agent) => agent !== turn.agent);
  } else freeTodo({ turn, todo });
  const ended = outcome !== "expired" ? "turn.finished" : reason ? "lease.revoked" : "lease.expired";
  const data = { turn: turnId(turn), agent: turn.agent, outcome, reason };
  appendEvent(draft, ended, { by, data, ...subjectOf(turn) });
}

function freeTodo({ turn, todo }: HeldTurn): void {
  if (!neverReachedModel(turn)) {
    todo.waiting_since = null;
    if (turn.kind !== "monitor") todo.turns += 1;
  }
  todo.holder = null;
  todo.turn = null;
  todo.running = false;
  todo.lease_expires_at = null;
}

/** Takes a todo from its holder, if it has one. Such a turn is not counted as one without progress. */
export function takeBack(draft: Draft, todo: Todo, reason: string, ending: Ending = { outcome: "expired" }): void {
  if (todo.turn) closeTurn(draft, { todo, turn: turnIn(draft, todo.turn) }, { ...ending, reason });
}
