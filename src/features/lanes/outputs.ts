import { z } from "zod";
import { Instant, iso } from "../../core/operations/outputs/fields.ts";
import { SubjectShape } from "../../core/operations/outputs/gate.ts";
import { InputValue } from "../../core/runtime/lane-service.ts";
import type { Listed } from "./catalog.ts";
import { checkLane } from "./file/read.ts";
import { INPUT_TYPES } from "./file/schema.ts";
import { exits } from "./file/validate.ts";
import { type Run, type Schedule, showStep } from "./run/model.ts";

const Numbers = z.record(z.string(), z.number());

export const LaneShape = z
  .object({
    id: z.string(),
    version: z.int(),
    summary: z.string(),
    rule: z.string().nullable().describe("Its key rule"),
    built_in: z.boolean(),
    preset: z.boolean().describe("It runs on a schedule"),
    inputs: z.array(
      z.object({
        name: z.string(),
        type: z.enum(INPUT_TYPES),
        description: z.string().nullable(),
        required: z.boolean(),
        default: InputValue,
      }),
    ),
    stages: z.array(
      z.object({
        id: z.string(),
        title: z.string(),
        gate: z.boolean().describe("An owner is asked before it starts"),
        next: z.record(z.string(), z.string()).describe("Where each outcome leads"),
      }),
    ),
  })
  .meta({ id: "Lane" });

export function showLane({ lane, built_in }: Pick<Listed, "lane" | "built_in">): z.output<typeof LaneShape> {
  const { id, version, summary, rule = null, schedule } = lane;
  const inputs = Object.entries(lane.inputs).map(
    ([name, { type, description = null, optional, default: given = null }]) => {
      return { name, type, description, required: !optional && given === null, default: given };
    },
  );
  const stages = lane.stages.map((stage) => ({
    id: stage.id,
    title: stage.title,
    gate: Boolean(stage.gate),
    next: Object.fromEntries(exits(stage)),
  }));
  return { id, version, summary, rule, built_in, preset: Boolean(schedule), inputs, stages };
}

export function checkReply(yaml: string) {
  const checked = checkLane(yaml);
  if ("problems" in checked) return { ok: false, lane: null, problems: checked.problems };
  return { ok: true, lane: showLane({ ...checked, built_in: false }), problems: [] };
}

const StepShape = z.object({
  stage: z.string(),
  outcome: z.string(),
  todo: z.string().nullable(),
  revision: z.string().nullable(),
  summary: z.string().nullable(),
  evidence: z.array(
    z.object({ kind: z.string(), summary: z.string(), url: z.string().nullable(), passed: z.boolean() }),
  ),
  metrics: Numbers.describe("Over several items, the mean"),
  verdicts: Numbers.describe("How many items got each verdict"),
});

export const RunShape = z
  .object({
    id: z.string(),
    lane: z.string(),
    version: z.int(),
    status: z.enum(["running", "finished", "stopped"]),
    stage: z.string().nullable(),
    todos: z.array(z.string()).describe("The stage's unfinished todos"),
    subject: SubjectShape.nullable(),
    schedule: z.string().nullable(),
    started_at: Instant,
    ended_at: Instant.nullable(),
  })
  .meta({ id: "Run" });

export const WholeRunShape = RunShape.extend({
  inputs: z.record(z.string(), InputValue),
  steps: z.array(StepShape).describe("How its last 100 stages ended, oldest first"),
  results: z.array(StepShape).describe("For each stage, the latest step that got it done"),
});

export function showRun({ id, lane, status, state, schedule, started_at, ended_at }: Run): z.output<typeof RunShape> {
  const { visit, subject } = state;
  return {
    id,
    lane: lane.id,
    version: lane.version,
    status,
    stage: visit?.stage ?? null,
    todos: visit?.open ?? [],
    subject: subject && { ref: subject.ref, revision: subject.revision },
    schedule,
    started_at: started_at.toISOString(),
    ended_at: iso(ended_at),
  };
}

export function showWholeRun(run: Run): z.output<typeof WholeRunShape> {
  const { steps, done } = run.state;
  return { ...showRun(run), inputs: run.inputs, steps: steps.map(showStep), results: done.map(showStep) };
}

export const ScheduleShape = z
  .object({ id: z.string(), lane: z.string(), cron: z.string(), time_zone: z.string(), next_at: Instant })
  .meta({ id: "Schedule" });

export function showSchedule({ id, lane, cron, time_zone, next_at }: Schedule): z.output<typeof ScheduleShape> {
  return { id, lane: lane.id, cron, time_zone, next_at: next_at.toISOString() };
}
