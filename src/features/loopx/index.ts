import { z } from "zod";
import { fingerprint } from "../../core/kernel/fingerprint.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import { OPERATOR } from "../../core/operations/goal.ts";
import { Name, set } from "../../core/operations/inputs/basic.ts";
import { operation } from "../../core/operations/operation.ts";
import type { Feature } from "../../core/runtime/service.ts";
import { findAgent, insertAgent } from "../../core/store/directory.ts";
import { existing } from "../../core/store/facts/goal.ts";
import { nothing } from "../../core/store/facts/load.ts";
import { insertBlankGoal } from "../../core/store/write.ts";
import { MAX_PLAN_BYTES, PlannedGoal } from "../../shared/loopx-plan.ts";
import { adoptGoal } from "./adopt.ts";
import { earlierImport, lockImports } from "./sql.ts";

const Imported = z.object({
  id: z.string(),
  result: z
    .enum(["new", "unchanged", "differs"])
    .describe("differs: imported before, from files that have changed since"),
  existing_agents: z.array(z.string()).describe("Agents that were registered already, and join the goal as they are"),
});

const loopxOperations = [
  operation({
    name: "loopx.import",
    summary:
      "Create goals from what `loopgate import loopx` has read, all or nothing. A goal imported before is left alone.",
    callers: ["admin"],
    bodyLimit: MAX_PLAN_BYTES,
    input: z.strictObject({
      goals: z.array(PlannedGoal).max(1000),
      owners: set(Name, 100).min(1).optional().describe("Who owns the goals (default operator)"),
      dry_run: z.boolean().optional().describe("Check, and write nothing"),
    }),
    output: z.object({ goals: z.array(Imported) }),
    run: ({ input: { goals: plans, owners = [OPERATOR], dry_run }, caller, store }) =>
      store.change(async (tx) => {
        const { sql } = tx;
        await lockImports(sql);
        await existing("person", owners)({ sql, goal: "", actor: caller });
        const goals: z.output<typeof Imported>[] = [];
        const added = new Set<string>();
        for (const plan of plans) {
          const { id } = plan;
          const digest = fingerprint([JSON.stringify(plan)]);
          const earlier = await earlierImport(sql, id);
          if (earlier && !earlier.digest) {
            throw new Refusal(
              "already_exists",
              `There is a goal "${id}" that did not come from LoopX. Nothing was imported. Name the other goals with --goal.`,
            );
          }
          const existing_agents: string[] = [];
          goals.push({
            id,
            result: earlier ? (earlier.digest === digest ? "unchanged" : "differs") : "new",
            existing_agents,
          });
          if (earlier) continue;

          for (const agent of plan.agents.filter((name) => !added.has(name))) {
            if (await findAgent(sql, agent)) existing_agents.push(agent);
            else added.add(agent);
            if (added.has(agent) && !dry_run)
              await insertAgent(sql, { id: agent, capabilities: capabilitiesIn(plans), ...UNREGISTERED });
          }
          if (dry_run) continue;
          await insertBlankGoal(sql, id);
          await tx.decideAs(caller, id, nothing, (draft) => adoptGoal(draft, plan, owners, digest));
        }
        return { goals };
      }),
  }),
] as const;

const UNREGISTERED = { registrar: null, wake_url: null, wake_secret: null };

/** LoopX's agents state their capabilities at each tick. Without any, they could not take the todos that they had. */
function capabilitiesIn(plans: PlannedGoal[]): string[] {
  return [...new Set(plans.flatMap(({ todos }) => todos.flatMap(({ capabilities }) => capabilities)))];
}

/** Takes in a LoopX project that the CLI has read. */
export const loopx: Feature<typeof loopxOperations> = { operations: loopxOperations };
