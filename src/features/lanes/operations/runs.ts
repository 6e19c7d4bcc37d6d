/** Starting, watching and stopping runs. */
import { z } from "zod";
import { requireNotClosed } from "../../../core/kernel/decision.ts";
import { appendEvent } from "../../../core/kernel/draft.ts";
import { notFound } from "../../../core/kernel/refusal.ts";
import { GoalId, text } from "../../../core/operations/inputs/basic.ts";
import { ANYONE, operation, PEOPLE } from "../../../core/operations/operation.ts";
import { showTodo, TodoShape } from "../../../core/operations/outputs/todo.ts";
import { byNumber, NextCursor, page, pageFields } from "../../../core/operations/page.ts";
import { nothing } from "../../../core/store/facts/load.ts";
import type { Sql } from "../../../core/store/sql.ts";
import { laneNamed } from "../catalog.ts";
import { requireLane, withInputs } from "../file/read.ts";
import { advance } from "../run/advance.ts";
import type { Run } from "../run/model.ts";
import { end } from "../run/move.ts";
import { baselinesFor, startRuns } from "../run/start.ts";
import { addSchedule, planOf } from "../schedule.ts";
import { findRun, listRuns } from "../sql/runs.ts";
import { deleteSchedules, schedulesOf } from "../sql/schedules.ts";
import { LaneId, Yaml } from "./files.ts";
import { GivenInputs, RunShape, ScheduleShape, showRun, showSchedule, showWholeRun, WholeRunShape } from "./outputs.ts";

const RunId = text(200).toLowerCase().describe("The run's id");

async function requireRun(sql: Sql, goal: string, id: string): Promise<Run> {
  const run = await findRun(sql, goal, id);
  if (!run) throw notFound("run", id);
  return run;
}

export const laneRunOperations = [
  operation({
    name: "lane.start",
    summary: "Start a lane, by its id or from its file. A preset runs now, and again on its schedule.",
    callers: PEOPLE,
    role: "owner",
    input: z
      .strictObject({ goal: GoalId, lane: LaneId.nullish(), yaml: Yaml.nullish(), inputs: GivenInputs })
      .refine(({ lane, yaml }) => (lane == null) !== (yaml == null), {
        path: ["lane"],
        message: "give either lane or yaml.",
      }),
    output: z.object({ run: RunShape, todos: z.array(TodoShape), schedule: ScheduleShape.nullable() }),
    run({ input: { goal, lane, yaml, inputs }, caller, store }) {
      const written = yaml == null ? null : requireLane(yaml);
      return store.change(async (tx) => {
        const { state } = await tx.decide(goal, nothing, (draft) => requireNotClosed(draft.goal));
        const given = withInputs(written ?? (await laneNamed(tx.sql, goal, lane ?? "")), inputs ?? {});
        const plan = { ...given, baselines: await baselinesFor(tx.sql, goal, given) };
        const schedule = await addSchedule(tx, state, plan);
        const { runs, todos } = await startRuns(tx, goal, [schedule ? planOf(schedule) : plan], caller);
        return {
          run: showRun(runs[0] as Run),
          todos: todos.map(showTodo),
          schedule: schedule && showSchedule(schedule),
        };
      });
    },
  }),

  operation({
    name: "lane.status",
    summary: "List a goal's runs, newest first, and its schedules.",
    callers: ANYONE,
    role: "viewer",
    readOnly: true,
    input: z.strictObject({ goal: GoalId, ...pageFields }),
    output: z.object({ runs: z.array(RunShape), schedules: z.array(ScheduleShape), next_cursor: NextCursor }),
    async run({ input, store, runtime: { database } }) {
      await store.readGoal(input.goal);
      const { rows, next_cursor } = await page(
        input,
        byNumber,
        (slice) => listRuns(database.sql, input.goal, slice),
        ({ seq }) => seq,
      );
      const schedules = await schedulesOf(database.sql, input.goal);
      return { runs: rows.map(showRun), schedules: schedules.map(showSchedule), next_cursor };
    },
  }),

  operation({
    name: "lane.get",
    summary: "Show one run, with its inputs and how each stage ended.",
    callers: ANYONE,
    role: "viewer",
    readOnly: true,
    tool: { listed: { ifAny: "runs", from: "lane.status" } },
    input: z.strictObject({ goal: GoalId, run: RunId }),
    output: z.object({ run: WholeRunShape }),
    async run({ input: { goal, run }, store, runtime }) {
      await store.readGoal(goal);
      return { run: showWholeRun(await requireRun(runtime.database.sql, goal, run)) };
    },
  }),

  operation({
    name: "lane.stop",
    summary: "Stop a run, which cancels its open todos, or turn a schedule off.",
    callers: PEOPLE,
    role: "owner",
    input: z
      .strictObject({ goal: GoalId, run: RunId.nullish(), schedule: RunId.nullish().describe("The schedule's id") })
      .refine(({ run, schedule }) => run ?? schedule, { path: ["run"], message: "give run, schedule or both." }),
    output: z.object({ run: RunShape.nullable() }),
    run: ({ input: { goal, run: id, schedule }, caller, store }) =>
      store.change(async (tx) => {
        await tx.decide(
          goal,
          nothing,
          (draft) => schedule && appendEvent(draft, "lane.unscheduled", { data: { schedule } }),
        );
        if (schedule && (await deleteSchedules(tx.sql, goal, schedule)).count === 0)
          throw notFound("schedule", schedule);
        const run = id ? await requireRun(tx.sql, goal, id) : null;
        if (run?.status === "running")
          await advance(tx, run, ({ draft }) => end(draft, run, "stopped", "stopped", caller));
        return { run: run && showRun(run) };
      }),
  }),
] as const;
