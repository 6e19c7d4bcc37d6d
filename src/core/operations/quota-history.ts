import { z } from "zod";
import { after } from "../kernel/time.ts";
import { usageSteps } from "../store/reads/usage.ts";
import { GoalId, YEAR_SECONDS } from "./inputs/basic.ts";
import { toUsd } from "./inputs/money.ts";
import { ANYONE, operation } from "./operation.ts";
import { Instant } from "./outputs/time.ts";

const STEPS = 168;

export const quotaHistory = operation({
  name: "quota.history",
  summary: "Show how much of the quota's window was in use, at even steps up to now.",
  callers: ANYONE,
  role: "viewer",
  input: z.strictObject({
    goal: GoalId,
    span_seconds: z.int().min(60).max(YEAR_SECONDS).nullish().describe("How far back to look (default 604800)"),
  }),
  output: z.object({ points: z.array(z.object({ at: Instant, slots: z.int(), usd: z.number(), tokens: z.number() })) }),
  async run({ input, store, runtime }) {
    const { goal, now } = await store.look(input.goal);
    const span = input.span_seconds ?? 7 * 86_400;
    const from = after(now, -span);
    const changes = await usageSteps(runtime.database.sql, goal, from, span / STEPS);
    const points = Array.from({ length: STEPS + 1 }, (_, index) => {
      const sofar = changes.filter(({ step }) => Math.min(step, STEPS) <= index);
      const total = (resource: "slots" | "usd" | "tokens") => sofar.reduce((sum, change) => sum + change[resource], 0);
      const at = after(from, (index * span) / STEPS).toISOString();
      return { at, slots: total("slots"), usd: toUsd(total("usd")), tokens: total("tokens") };
    });
    return { points };
  },
});
