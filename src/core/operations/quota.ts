import { z } from "zod";
import { decide } from "../kernel/decision.ts";
import { spend } from "../kernel/finish.ts";
import { decisionFacts, spendFacts } from "../store/facts/commands.ts";
import { GoalId, TurnId } from "./inputs/basic.ts";
import { costFields } from "./inputs/money.ts";
import { operation } from "./operation.ts";
import { DecisionShape, showDecision } from "./outputs/decision.ts";
import { QuotaShape, showQuota } from "./outputs/quota.ts";

export const quotaOperations = [
  operation({
    name: "quota.should-run",
    summary: "Ask whether you should run now, and why. It is free, and claims nothing.",
    callers: ["agent"],
    role: "member",
    inTurn: true,
    input: z.strictObject({ goal: GoalId }),
    output: DecisionShape,
    async run({ input, store, runtime }) {
      const state = await store.look(input.goal, decisionFacts);
      return showDecision(runtime.database.sql, state, decide(state));
    },
  }),

  operation({
    name: "quota.spend-slot",
    summary: "Record what your latest turn cost, and end it if it is still open. The highest report stands.",
    callers: ["agent"],
    role: "member",
    inTurn: true,
    input: z.strictObject({ goal: GoalId, turn: TurnId.nullish(), ...costFields }),
    output: z.object({ quota: QuotaShape }),
    run: ({ input: { goal, turn, ...cost }, store }) =>
      store.decide(
        goal,
        spendFacts(turn),
        (draft) => spend(draft, turn, cost),
        async ({ state }, { sql }) => ({ quota: await showQuota(sql, state) }),
      ),
  }),
] as const;
