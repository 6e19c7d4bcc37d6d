/** What a holder may write, and how it ends its turn. */
import { latestTurn, requireWorkAllowed } from "./decision.ts";
import { announce, type Draft, todoIn } from "./draft.ts";
import { addEvidence, type Claimed } from "./evidence.ts";
import { type HandedOff, recordHandoff } from "./handoff.ts";
import { closeTurn, type Hold, leaseLost, turnId, turnIn } from "./lease.ts";
import type { Outcome } from "./model.ts";
import { type Cost, reportCost } from "./quota.ts";
import { Refusal } from "./refusal.ts";
import { complete, requestReview, requireProof, sendBack, withdrawStaleReview } from "./review.ts";
import { judgeTurn } from "./spinning.ts";

export interface Report extends Cost {
  /** Without an outcome the turn stays open. */
  outcome?: Outcome;
  evidence?: readonly Claimed[] | null;
  handoff?: HandedOff | null;
}

/** Evidence, a handoff and cost are always taken. Only `done` and `review` can be refused. */
export function report(draft: Draft, hold: Hold, { outcome, evidence, handoff, ...cost }: Report): void {
  const { turn, todo } = hold;
  const handsIn = outcome === "done" || outcome === "review";
  if (handsIn) requireWorkAllowed(draft.goal);
  for (const claimed of evidence ?? []) addEvidence(draft, todo, turn, claimed);
  if (handoff) recordHandoff(draft, hold, handoff, handsIn ? (reviewAfter(hold, outcome) ? "review" : "done") : "open");
  if (handsIn) requireProof(draft, todo);
  reportCost(draft, turn, cost);

  if (outcome) {
    closeTurn(draft, hold, { outcome });
    moveOn(draft, hold, outcome, handoff?.summary ?? "");
    judgeTurn(draft, hold);
  }
  withdrawStaleReview(draft, todo);
}

/** Whose review must follow this outcome, if anyone's. */
function reviewAfter({ turn, todo }: Hold, outcome: "done" | "review"): "agent" | "person" | null {
  if (turn.kind === "review") return outcome === "review" || todo.review === "person" ? "person" : null;
  return todo.review ?? (outcome === "review" ? "person" : null);
}

function moveOn(draft: Draft, hold: Hold, outcome: Outcome, why: string): void {
  const { turn, todo } = hold;
  switch (outcome) {
    case "done":
    case "review": {
      const reviewer = reviewAfter(hold, outcome);
      return reviewer ? requestReview(draft, todo, reviewer) : complete(draft, todo);
    }
    case "blocked":
      todo.stage = "blocked";
      todo.blocker = { by: "agent", reason: why };
      announce(draft, "todo.blocked", { todo: todo.id, data: { by: "agent", origin: todo.origin } });
      return;
    case "continue":
      if (turn.kind === "review") sendBack(draft, todo);
      return;
    case "no_progress":
      return;
  }
}

export function markRunning(draft: Draft, { todo }: Hold): void {
  if (todo.running) return;
  todo.running = true;
  announce(draft, "todo.running", { todo: todo.id });
}

/** Gives the todo back as it is. A review that is released still awaits its reviewer. */
export function release(draft: Draft, hold: Hold, reason?: "rate_limited" | null): void {
  closeTurn(draft, hold, { outcome: "continue", reason: reason ?? "released" });
  judgeTurn(draft, hold);
}

/** Records a turn's cost, even after its lease is lost, and ends the turn if it is still open. */
export function spend(draft: Draft, id: string | null | undefined, cost: Cost): void {
  const turn = id ? turnIn(draft, id) : latestTurn(draft);
  if (!turn)
    throw new Refusal("no_turn", "You have had no turn in this goal. Claim a todo first; that takes the slot.");
  const superseded = id && id !== turnId(turn) && turn.ended_at === null;
  if (turn.agent !== draft.actor.id || superseded) throw leaseLost(turn.todo);

  if (turn.ended_at === null) {
    report(
      draft,
      { turn, todo: todoIn(draft, turn.todo) },
      { usd: cost.usd, tokens: cost.tokens, outcome: "continue" },
    );
  } else if (reportCost(draft, turn, cost)) {
    announce(draft, "turn.charged", { todo: turn.todo, data: { turn: turnId(turn) } });
  }
}
