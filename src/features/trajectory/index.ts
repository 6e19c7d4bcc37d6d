import { z } from "zod";
import { Refusal } from "../../core/kernel/refusal.ts";
import { GoalId, oneOf, Time } from "../../core/operations/inputs/basic.ts";
import { ANYONE, operation } from "../../core/operations/operation.ts";
import type { Feature } from "../../core/runtime/service.ts";
import { trajectorySvg } from "../../shared/trajectory/draw.ts";
import { TrajectoryShape } from "../../shared/trajectory/model.ts";
import { buildTrajectory, type Range } from "./build.ts";

const periodFields = {
  goal: GoalId,
  from: Time.nullish().describe("The start of the period (default: when the goal was created)"),
  to: Time.nullish().describe("The end of the period (default: now)"),
};

const inOrder = ({ from, to }: Range) => !from || !to || from < to;
const OUT_OF_ORDER = { path: ["to"], message: "must be later than from." };

const getTrajectory = operation({
  name: "trajectory.get",
  summary: "Show a goal's turns, gates and waits over time, with names and titles. For members, not for sharing.",
  callers: ANYONE,
  role: "viewer",
  readOnly: true,
  tool: false,
  input: z.strictObject(periodFields).refine(inOrder, OUT_OF_ORDER),
  output: z.object({ trajectory: TrajectoryShape }),
  run: async ({ input, store, runtime }) => ({
    trajectory: await buildTrajectory(runtime.database.sql, await store.readGoal(input.goal), input, true),
  }),
});

const exportTrajectory = operation({
  name: "trajectory.export",
  summary:
    "Export a goal's trajectory as JSON and SVG that are safe to publish: shapes, times and counts, and no text.",
  callers: ANYONE,
  role: "viewer",
  readOnly: true,
  tool: false,
  input: z
    .strictObject({
      ...periodFields,
      include_text: z
        .boolean()
        .nullish()
        .describe("For an owner: add the goal's id and objective, agents' names, titles and questions"),
      language: oneOf(["en", "zh"]).nullish().describe("Of the picture's labels (default: the goal's)"),
    })
    .refine(inOrder, OUT_OF_ORDER),
  output: z.object({ trajectory: TrajectoryShape, svg: z.string() }),
  async run({ input, store, runtime }) {
    const state = await store.readGoal(input.goal);
    if (input.include_text && state.facts.role !== "owner") {
      throw new Refusal(
        "forbidden",
        "include_text: only an owner may put text in an export. Leave it out, or ask an owner.",
      );
    }
    const trajectory = await buildTrajectory(runtime.database.sql, state, input, input.include_text ?? false);
    return { trajectory, svg: trajectorySvg(trajectory, input.language ?? state.goal.language) };
  },
});

const operations = [getTrajectory, exportTrajectory] as const;

/** A goal's history as a picture, and an export of it that is safe to publish. */
export const trajectory: Feature<typeof operations> = { operations };
