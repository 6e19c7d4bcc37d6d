/** Tells work from spinning, as each turn ends. */
import { halt } from "./decision.ts";
import { appendEvent, type Draft } from "./draft.ts";
import { hasSeen } from "./evidence.ts";
import { openGate } from "./gate-state.ts";
import type { HeldTurn } from "./lease.ts";
import { OUTAGES, SERVICE, type Todo, type Turn } from "./model.ts";
import { neverReachedModel } from "./quota.ts";
import { spinningQuestion } from "./service-questions.ts";
import { after } from "./time.ts";

/** A monitor that sees no change waits at most this many times its cadence. */
const MAX_BACKOFF = 4;

function madeProgress(turn: Turn): boolean {
  if (turn.outcome === "done" || turn.outcome === "review") return true;
  if (turn.kind === "repair" && turn.follow_ups) return true;
  return turn.new_evidence && turn.outcome !== "no_progress";
}

export function judgeTurn(draft: Draft, hold: HeldTurn): void {
  const { goal } = draft;
  const { turn, todo } = hold;
  const progress = madeProgress(turn);
  if (progress) {
    todo.stalls = 0;
    goal.progress_at = draft.now;
  }
  if (neverReachedModel(turn)) return;
  if (turn.kind === "monitor") return scheduleMonitor(draft, hold, progress);
  if (turn.outcome === "blocked" || todo.gates.length > 0 || halt(goal)) return;

  todo.turns += 1;
  if (!progress && !OUTAGES.some((outage) => outage === turn.reason)) todo.stalls += 1;
  if (turn.outcome !== "done" && turn.outcome !== "review") askIfSpinning(draft, todo);
}

/** Asked as a turn ends, and when work that was handed in comes back without a person sending it. */
export function askIfSpinning(draft: Draft, todo: Todo): void {
  const { goal } = draft;
  if (todo.every_seconds || todo.gates.length > 0 || goal.status === "closed") return;
  if (todo.stalls > goal.repair_after_turns || todo.turns >= goal.ask_after_turns) {
    openGate(draft, spinningQuestion(goal, todo), SERVICE);
  }
}

/** For a monitor, `stalls` counts unchanged results. From the second in a row, it backs off. */
function scheduleMonitor(draft: Draft, { turn, todo }: HeldTurn, changed: boolean): void {
  if (todo.stage !== "open" || !todo.every_seconds) return;
  if (changed) appendEvent(draft, "monitor.changed", { todo: todo.id, data: { origin: todo.origin } });
  else todo.stalls += 1;
  const backoff = Math.min(2 ** Math.max(0, todo.stalls - 1), MAX_BACKOFF);
  const missed = todo.watched_refs.some(
    (ref) => (draft.refs.get(ref)?.epoch ?? 0) > turn.seq && !hasSeen(draft, todo, ref),
  );
  todo.not_before = missed ? null : after(turn.ended_at ?? draft.now, todo.every_seconds * backoff);
}
