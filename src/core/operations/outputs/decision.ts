import { z } from "zod";
import { DECISIONS, mayRun, nextCheckSeconds, type Verdict } from "../../kernel/decision.ts";
import type { Draft } from "../../kernel/draft.ts";
import { earliest } from "../../kernel/time.ts";
import type { Sql } from "../../store/sql.ts";
import { clip } from "./clip.ts";
import { QuotaShape, showQuota } from "./quota.ts";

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
