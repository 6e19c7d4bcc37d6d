import { appendEvent, type Draft } from "./draft.ts";
import { type Charge, type Goal, type Limits, type Quota, SERVICE, type Turn } from "./model.ts";
import { after } from "./time.ts";

export const DEFAULT_QUOTA: Quota = {
  slots: 100,
  usd: null,
  tokens: null,
  window_seconds: 86_400,
  turn_usd: null,
  turn_tokens: null,
};
export const NO_CHARGE: Charge = { slots: 0, usd: 0, tokens: 0 };

const RESOURCES = ["slots", "usd", "tokens"] as const;
const METERED = ["usd", "tokens"] as const;
const LOW = 0.8;

function plus(used: Charge, charge: Charge, sign = 1): Charge {
  return {
    slots: used.slots + sign * charge.slots,
    usd: used.usd + sign * charge.usd,
    tokens: used.tokens + sign * charge.tokens,
  };
}

function reaches(limits: Limits, used: Charge, fraction: number): boolean {
  return RESOURCES.some((resource) => limits[resource] !== null && used[resource] >= limits[resource] * fraction);
}

export function isSpent(limits: Limits, used: Charge): boolean {
  return reaches(limits, used, 1);
}

/** Each charge is subtracted once, as it leaves the window, so the cost does not grow with history. */
export function slideWindow(draft: Draft): void {
  const { goal, facts } = draft;
  if (facts.aged.slots === 0) return;
  goal.used = plus(goal.used, facts.aged, -1);
  goal.window_from = after(draft.now, -goal.quota.window_seconds);
}

/** The goal's quota, and the calling agent's own if it has one. */
function budgets({ goal, share }: Draft): { limits: Limits; used: Charge }[] {
  return [{ limits: goal.quota, used: goal.used }, ...(share ? [share] : [])];
}

export function hasQuota(draft: Draft): boolean {
  return budgets(draft).every(({ limits, used }) => !isSpent(limits, used));
}

/** What one turn may spend: as the owner set it, or else a tenth of the limit. */
export function turnAllowance(quota: Quota, resource: "usd" | "tokens"): number | null {
  const limit = quota[resource];
  return quota[`turn_${resource}`] ?? (limit === null ? null : Math.ceil(limit / 10));
}

/** A turn holds its allowance, or what is left if that is less. */
export function allowanceFor(draft: Draft, resource: "usd" | "tokens"): number | null {
  const bounds = budgets(draft).flatMap(({ limits, used }) => {
    const limit = limits[resource];
    const allowance = turnAllowance({ ...draft.goal.quota, ...limits }, resource);
    return [allowance, limit === null ? null : limit - used[resource]].filter((bound) => bound !== null);
  });
  return bounds.length > 0 ? Math.min(...bounds) : null;
}

/** A charge belongs to one moment, so a late report may be outside the window. */
export function charge(draft: Draft, turn: Turn, amount: Charge): void {
  const { goal, share } = draft;
  if (turn.charged_at <= goal.window_from) return;
  goal.used = plus(goal.used, amount);
  if (share && turn.agent === draft.actor.id) draft.share = { limits: share.limits, used: plus(share.used, amount) };
  goal.tick_at ??= after(turn.charged_at, goal.quota.window_seconds);
}

/** If the turn's charge had left the window by `end`, the whole of it is made again as of then. */
export function chargeAsOf(draft: Draft, turn: Turn, end: Date): void {
  if (end < after(turn.charged_at, draft.goal.quota.window_seconds)) return;
  turn.charged_at = end;
  charge(draft, turn, { slots: 1, usd: turn.usd, tokens: turn.tokens });
}

export interface Cost {
  usd?: number | null;
  tokens?: number | null;
  estimated?: boolean | null;
}

/** A rate limit can come after much work, so only a report of nothing shows that there was none. */
export function neverReachedModel({
  reason,
  reported_usd,
  reported_tokens,
  evidence_count,
  follow_ups,
}: Turn): boolean {
  if (reported_usd || reported_tokens || evidence_count > 0 || follow_ups) return false;
  return reason === "provider" || (reason === "rate_limited" && (reported_usd === 0 || reported_tokens === 0));
}

/** An open turn keeps its hold, or more if it has spent more. One that has ended costs what was reported, else its hold. */
export function settle(draft: Draft, turn: Turn): void {
  for (const resource of METERED) {
    const reported = turn[`reported_${resource}`];
    const hold = neverReachedModel(turn) ? 0 : (turn[`allowance_${resource}`] ?? 0);
    const amount = turn.ended_at ? (reported ?? hold) : Math.max(reported ?? 0, hold);
    if (amount !== turn[resource]) charge(draft, turn, { ...NO_CHARGE, [resource]: amount - turn[resource] });
    turn[resource] = amount;
  }
}

/** Tokens with no price were not free, so their $0 is no measurement either. */
export function isEstimated(turn: Turn): boolean {
  return turn.reported_estimate || (turn.reported_usd === null && (turn.usd > 0 || (turn.reported_tokens ?? 0) > 0));
}

/** A higher report replaces a lower one, in full. Returns whether any figure was new. */
export function reportCost(draft: Draft, turn: Turn, cost: Cost): boolean {
  const higher = METERED.filter((resource) => (cost[resource] ?? -1) > (turn[`reported_${resource}`] ?? -1));
  // The mark belongs to the dollars that stand, and a measurement that agrees with an estimate confirms it.
  if (higher.includes("usd")) turn.reported_estimate = cost.estimated ?? false;
  else if (turn.reported_usd === null) turn.reported_estimate ||= cost.estimated ?? false;
  else if (cost.usd === turn.reported_usd) turn.reported_estimate &&= cost.estimated ?? false;
  for (const resource of higher) turn[`reported_${resource}`] = cost[resource] ?? null;
  // A holder that lost its lease may have worked on until now.
  if (higher.length > 0 && turn.outcome === "expired") chargeAsOf(draft, turn, draft.now);
  settle(draft, turn);
  return higher.length > 0;
}

function levelOf({ quota, used }: Goal): Goal["quota_level"] {
  if (isSpent(quota, used)) return "exhausted";
  return reaches(quota, used, LOW) ? "low" : "ok";
}

/** Only a change of level is announced, so each is announced once. */
export function announceQuota(draft: Draft): void {
  const { goal } = draft;
  const [was, level] = [goal.quota_level, levelOf(goal)];
  if (level === was) return;
  goal.quota_level = level;
  if (was === "ok") appendEvent(draft, "quota.low", { by: SERVICE });
  if (level === "exhausted") appendEvent(draft, "quota.exhausted", { by: SERVICE });
  if (was === "exhausted") appendEvent(draft, "quota.returned");
  // The tick works out when the level will next fall.
  if (level !== "ok") goal.tick_at = draft.now;
}

/** The tick announces what the clock has already made true, and sets its own next time. */
export function tick(draft: Draft, oldestCharge: Date | null): void {
  const { goal } = draft;
  announceQuota(draft);
  const leaves = oldestCharge && after(oldestCharge, goal.quota.window_seconds);
  const unhurried = after(draft.now, 60);
  goal.tick_at = leaves && goal.quota_level === "ok" && leaves < unhurried ? unhurried : leaves;
}
