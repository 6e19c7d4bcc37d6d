import { type Draft, todoIn } from "./draft.ts";
import type { Goal, Todo, Turn } from "./model.ts";
import { hasQuota } from "./quota.ts";
import { Refusal } from "./refusal.ts";
import { replyDue } from "./replies.ts";
import { isAgentsOwn } from "./status.ts";
import { secondsBetween } from "./time.ts";

export const DECISIONS = ["deliver", "repair", "ask", "wait", "quiet", "stop"] as const;

/** Every reason for a "no", with what the agent should do about it. */
const ADVICE = {
  goal_closed: "The goal is closed. Stop working on it.",
  goal_paused: "The goal is paused. Wait until an owner resumes it.",
  gate_open: "A person has been asked. Wait for the answer with gate.get, or end your turn with a handoff.",
  quota_exhausted: "The quota is used up. Wait until it returns, or until an owner raises it.",
  held_by_peers: "Other agents hold the work. Wait with turn.begin and wait_seconds.",
  in_review: "The work awaits a review by someone else. Wait for it.",
  blocked: "The work is blocked. Read why with todo.get, and reopen it once the cause is gone.",
  not_due: "The work is not due yet. Wait with turn.begin and wait_seconds.",
  missing_capability: "The work needs a capability that you lack, or is meant for another agent. Leave it to a peer.",
  dependencies: "The work waits on other todos. Finish those first.",
  nothing_to_do: "No todo is left. Add one with todo.add, or stop.",
} as const;

type No = { decision: "ask" | "wait" | "quiet" | "stop"; reason: keyof typeof ADVICE; todo?: Todo; gate?: string };
type Yes = {
  decision: "deliver" | "repair";
  reason: "own_lease" | "no_progress" | "todo_ready" | "review_ready" | "monitor_due" | "reply_due";
  todo: Todo;
  /** Only for a reply turn. */
  gate?: string;
};
export type Verdict = Yes | No;

export function mayRun(verdict: Verdict): verdict is Yes {
  return verdict.decision === "deliver" || verdict.decision === "repair";
}

export function refusalFor(reason: No["reason"], gate?: string): Refusal {
  return new Refusal(reason, gate ? `${ADVICE[reason]} The gate is ${gate}.` : ADVICE[reason]);
}

/** What stops all work on a goal, if anything does. */
export function halt(goal: Goal): No | null {
  if (goal.status === "closed") return { decision: "stop", reason: "goal_closed" };
  if (goal.status === "paused") return { decision: "quiet", reason: "goal_paused" };
  return goal.gates[0] ? { decision: "ask", reason: "gate_open", gate: goal.gates[0] } : null;
}

export function requireWorkAllowed(goal: Goal): void {
  const stop = halt(goal);
  if (stop) throw refusalFor(stop.reason, stop.gate);
}

export function requireNotClosed(goal: Goal): void {
  if (goal.status === "closed") throw refusalFor("goal_closed");
}

export function latestTurn(draft: Draft): Turn | undefined {
  return draft.facts.latest ? draft.turns.get(draft.facts.latest) : undefined;
}

/** An agent has at most one open turn, so it can only be its latest. */
export function ownTurn(draft: Draft): Turn | undefined {
  const turn = latestTurn(draft);
  return turn?.ended_at === null ? turn : undefined;
}

export function turnKind(goal: Goal, todo: Todo): keyof typeof READY {
  if (todo.stage === "review") return "review";
  if (todo.every_seconds) return "monitor";
  return todo.stalls >= goal.repair_after_turns ? "repair" : "work";
}

/** How many turns on agents' own todos may go before a ready todo that a person added. */
export const MAX_PASSED_OVER = 20;

/** The person's todo that must have its turn before this one, if there is one. */
export function aheadOf(draft: Draft, todo: Todo): Todo | undefined {
  const { passed_over } = draft.facts;
  return passed_over && isAgentsOwn(todo) ? todoIn(draft, passed_over) : undefined;
}

const READY = {
  repair: { decision: "repair", reason: "no_progress" },
  work: { decision: "deliver", reason: "todo_ready" },
  review: { decision: "deliver", reason: "review_ready" },
  monitor: { decision: "deliver", reason: "monitor_due" },
} as const;

/** No gate stops a reply: it is what the person needs in order to answer that gate. */
function replyVerdict(draft: Draft, takesReplies: boolean): Yes | null {
  const { goal, actor } = draft;
  if (goal.status !== "active") return null;
  const own = ownTurn(draft);
  if (own?.gate) return { decision: "deliver", reason: "own_lease", todo: todoIn(draft, own.todo), gate: own.gate };
  const due = takesReplies && !own && hasQuota(draft) && replyDue(goal, actor.id);
  return due ? { decision: "deliver", reason: "reply_due", todo: todoIn(draft, due.todo), gate: due.gate } : null;
}

/** The decision table. Advice and enforcement both call this, so they cannot disagree. */
export function decide(draft: Draft, takesReplies = false): Verdict {
  const { goal, facts } = draft;
  const reply = replyVerdict(draft, takesReplies);
  if (reply) return reply;
  const stop = halt(goal);
  if (stop) return stop;

  const own = ownTurn(draft);
  if (own) {
    const todo = todoIn(draft, own.todo);
    const [gate] = todo.gates;
    return gate
      ? { decision: "ask", reason: "gate_open", todo, gate }
      : { decision: "deliver", reason: "own_lease", todo };
  }
  if (facts.next) {
    const next = todoIn(draft, facts.next);
    const todo = aheadOf(draft, next) ?? next;
    return hasQuota(draft) ? { todo, ...READY[turnKind(goal, todo)] } : { decision: "wait", reason: "quota_exhausted" };
  }
  if (facts.idle?.gate) return { decision: "ask", reason: "gate_open", gate: facts.idle.gate };

  const waits = [
    ["held_by_peers", facts.idle?.held],
    ["in_review", goal.counts.review > 0],
    ["blocked", goal.counts.blocked > 0],
    ["not_due", facts.idle?.due_at],
    ["missing_capability", facts.idle?.out_of_reach],
    ["dependencies", goal.counts.todo > 0],
  ] as const;
  const reason = waits.find(([, applies]) => applies)?.[0];
  return reason ? { decision: "wait", reason } : { decision: "quiet", reason: "nothing_to_do" };
}

/** The longer a goal has been still, the longer an agent may sleep, but never past a known change. */
export function nextCheckSeconds(draft: Draft, verdict: Verdict, changesAt: Date | null): number | null {
  if (mayRun(verdict)) return 0;
  if (verdict.decision === "stop") return null;
  const backoff = Math.max(30, secondsBetween(draft.goal.updated_at, draft.now));
  const known = changesAt ? secondsBetween(draft.now, changesAt) : Number.POSITIVE_INFINITY;
  return Math.max(1, Math.ceil(Math.min(backoff, known, 3600)));
}
