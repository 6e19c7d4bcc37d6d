import { z } from "zod";
import { decide } from "../../kernel/decision.ts";
import type { Draft } from "../../kernel/draft.ts";
import { isSpent } from "../../kernel/quota.ts";
import { type Vitals, vitalsOf } from "../../store/console/health.ts";
import { packetFacts } from "../../store/facts/commands.ts";
import { GoalId } from "../fields/basic.ts";
import { operation, PEOPLE } from "../operation.ts";
import { Instant, iso } from "../shapes/time.ts";

const HealthShape = z
  .object({
    state: z.enum(["working", "waiting", "throttled", "spinning", "idle", "paused", "closed"]),
    reason: z.string().describe("A reason of quota.should-run, or turns_open, goal_gated or no_agents"),
    open_gates: z.int(),
    oldest_gate_at: Instant.nullable(),
    agents: z.int(),
    spinning: z.object({ id: z.string(), title: z.string(), stalls: z.int() }).nullable(),
  })
  .meta({ id: "Health" });

type Diagnosis = Pick<z.output<typeof HealthShape>, "state" | "reason">;

/** The first row that applies wins. */
function diagnose(draft: Draft, { spinning, open_gates, agents }: Vitals): Diagnosis {
  const { status, gates, counts, quota, used } = draft.goal;
  const rows: [boolean, Diagnosis][] = [
    [status === "closed", { state: "closed", reason: "goal_closed" }],
    [status === "paused", { state: "paused", reason: "goal_paused" }],
    [gates.length > 0, { state: "waiting", reason: "goal_gated" }],
    [spinning !== null, { state: "spinning", reason: "no_progress" }],
    [counts.claimed + counts.running > 0, { state: "working", reason: "turns_open" }],
    [Boolean(draft.facts.next) && isSpent(quota, used), { state: "throttled", reason: "quota_exhausted" }],
    [open_gates > 0, { state: "waiting", reason: "gate_open" }],
    [!draft.facts.next && counts.blocked > 0, { state: "waiting", reason: "blocked" }],
    [agents === 0, { state: "idle", reason: "no_agents" }],
  ];
  return rows.find(([applies]) => applies)?.[1] ?? { state: "idle", reason: decide(draft).reason };
}

export const goalHealth = operation({
  name: "goal.health",
  summary: "Say whether a goal is working, waiting on a person, throttled or spinning, and why.",
  callers: PEOPLE,
  role: "viewer",
  input: z.strictObject({ goal: GoalId }),
  output: z.object({ health: HealthShape }),
  async run({ input, store, runtime }) {
    const state = await store.look(input.goal, packetFacts);
    const vitals = await vitalsOf(runtime.database.sql, state.goal);
    return { health: { ...diagnose(state, vitals), ...vitals, oldest_gate_at: iso(vitals.oldest_gate_at) } };
  },
});
