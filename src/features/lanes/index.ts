import type { ChatFeatureParts } from "../../chat/commands/command.ts";
import type { Draft } from "../../core/kernel/draft.ts";
import type { LaneService, RunRequest } from "../../core/runtime/lane-service.ts";
import type { Feature } from "../../core/runtime/service.ts";
import type { Sql } from "../../core/store/sql.ts";
import type { Reaction } from "../../core/store/transaction.ts";
import { laneNamed } from "./catalog.ts";
import { laneCommand } from "./command.ts";
import { withInputs } from "./file/read.ts";
import { laneOperations } from "./operations.ts";
import { laneBrief } from "./run/brief.ts";
import { LANES, runIdOf } from "./run/model.ts";
import { runReactions } from "./run/reactions.ts";
import { baselinesFor, type Plan, startRuns } from "./run/start.ts";
import { scheduleJob } from "./schedule.ts";
import { findRun, takenKeys, todosKeeping } from "./sql.ts";

/** `loopgate lane check` runs this without a service. */
export { checkReply } from "./outputs.ts";

async function planFor(sql: Sql, { goal, lane, inputs, key }: RunRequest): Promise<Plan> {
  const plan = withInputs(await laneNamed(sql, goal, lane), inputs);
  return { ...plan, key, baselines: await baselinesFor(sql, goal, plan) };
}

const laneService: LaneService = {
  inputsOf: async (sql, goal, lane) => (await laneNamed(sql, goal, lane)).lane.inputs,
  async check(sql, request) {
    await planFor(sql, request);
  },
  async start(tx, request, by) {
    const plan = await planFor(tx.sql, request);
    const running = await takenKeys(tx.sql, request.goal, [request.key], true);
    if (running.length === 0) await startRuns(tx, request.goal, [plan], by);
  },
  async runOf(sql, todo) {
    const id = runIdOf(todo.origin);
    const run = id ? await findRun(sql, todo.goal, id) : undefined;
    return run && { lane: run.lane.id, revision: run.state.subject?.revision };
  },
  todosAt: todosKeeping,
};

/** A goal that has never started a lane gets no further into this feature than this test. */
const usesLanes = ({ goal }: Draft) => goal.uses.includes(LANES);

function ifLanesUsed(reaction: Reaction): Reaction {
  return { ...reaction, when: (event, state) => usesLanes(state) && (reaction.when?.(event, state) ?? true) };
}

/** Ready-made kinds of work, each a file of stages that a run passes through. */
export const lanes: Feature<typeof laneOperations> = {
  operations: laneOperations,
  attach: (service): ChatFeatureParts => ({
    chatCommands: [laneCommand],
    reactions: runReactions.map(ifLanesUsed),
    jobs: [scheduleJob(service)],
    addToBrief: async (sql, state, hold) => (usesLanes(state) ? laneBrief(sql, hold) : {}),
    laneService,
  }),
};
