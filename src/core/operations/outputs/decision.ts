import { z } from "zod";
import { DECISIONS, mayRun, nextCheckSeconds, type Verdict } from "../../kernel/decision.ts";
import type { Draft } from "../../kernel/draft.ts";
import type { Charge, Limits } from "../../kernel/model.ts";
import { turnAllowance } from "../../kernel/quota.ts";
import { earliest } from "../../kernel/time.ts";
import { returnsAt } from "../../store/reads/quota.ts";
import type { Sql } from "../../store/sql.ts";
import { toUsd } from "../inputs/money.ts";
import { Instant, iso } from "./fields.ts";
import { clip } from "./shrink.ts";

export const LimitsShape = z.object({
  slots: z.int().nullable(),
  usd: z.number().nullable(),
  tokens: z.int().nullable(),
});

const UsageShape = LimitsShape.extend({ slots_used: z.int(), usd_used: z.number(), tokens_used: z.int() });

export const QuotaShape = UsageShape.extend({
  window_seconds: z.int(),
  turn_usd: z.number().nullable(),
  turn_tokens: z.int().nullable(),
  returns_at: Instant.nullable().describe("While the quota is used up, when a turn can next open"),
  agent: UsageShape.nullable().describe("The calling agent's own quota, if it has one"),
}).meta({ id: "Quota" });

export function showLimits({ slots, usd, tokens }: Limits): z.output<typeof LimitsShape> {
  return { slots, usd: toUsd(usd), tokens };
}

function showUsage(limits: Limits, used: Charge): z.output<typeof UsageShape> {
  return Object.assign(showLimits(limits), {
    slots_used: used.slots,
    usd_used: toUsd(used.usd),
    tokens_used: used.tokens,
  });
}

/** Costs a query only while the quota is used up. */
export async function showQuota(sql: Sql, state: Draft): Promise<z.output<typeof QuotaShape>> {
  const { share, actor } = state;
  const { quota, used } = state.goal;
  const forGoal = await returnsAt(sql, state, { limits: quota, used }, null);
  const forAgent = share && (await returnsAt(sql, state, share, actor.id));
  return Object.assign(showUsage(quota, used), {
    window_seconds: quota.window_seconds,
    turn_usd: toUsd(turnAllowance(quota, "usd")),
    turn_tokens: turnAllowance(quota, "tokens"),
    returns_at: iso(forGoal && forAgent && forAgent > forGoal ? forAgent : (forGoal ?? forAgent)),
    agent: share && showUsage(share.limits, share.used),
  });
}

/** With the rest of the reply at its longest, this keeps it under 1 KB. */
const TITLE_BYTES = 300;

export const DecisionShape = z.object({
  decision: z.enum(DECISIONS).describe("Only deliver and repair mean run"),
  reason: z.string(),
  should_run: z.boolean(),
  next_check_seconds: z.int().nullable().describe("When to ask again; null means never"),
  todo: z.object({ id: z.string(), title: z.string() }).nullable(),
  gate: z.object({ id: z.string() }).nullable(),
  quota: QuotaShape,
});

/** When the clock alone could change a "no". */
export function changesAt({ goal, facts }: Draft, quotaReturns: string | null): Date | null {
  const times = [
    quotaReturns ? new Date(quotaReturns) : null,
    facts.idle?.due_at,
    facts.idle?.unreserved_at,
    facts.idle?.held ? goal.leases_due_at : null,
    goal.gates_due_at,
  ];
  return times.reduce<Date | null>((first, time) => (time ? earliest(first, time) : first), null);
}

export async function showDecision(sql: Sql, state: Draft, verdict: Verdict): Promise<z.output<typeof DecisionShape>> {
  const { decision, reason, todo, gate } = verdict;
  const quota = await showQuota(sql, state);
  return {
    decision,
    reason,
    should_run: mayRun(verdict),
    next_check_seconds: nextCheckSeconds(state, verdict, changesAt(state, quota.returns_at)),
    todo: todo ? { id: todo.id, title: clip(todo.title, TITLE_BYTES) } : null,
    gate: gate ? { id: gate } : null,
    quota,
  };
}
