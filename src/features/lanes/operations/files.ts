/** Reading, checking and keeping lane files. */
import { z } from "zod";
import { requireNotClosed } from "../../../core/kernel/decision.ts";
import { appendEvent } from "../../../core/kernel/draft.ts";
import { notFound, Refusal } from "../../../core/kernel/refusal.ts";
import { GoalId, Name } from "../../../core/operations/inputs/basic.ts";
import { ANYONE, operation, PEOPLE } from "../../../core/operations/operation.ts";
import { byName, NextCursor, page, pageFields } from "../../../core/operations/page.ts";
import { nothing } from "../../../core/store/facts/load.ts";
import { laneNamed, lanesFor, MAX_SAVED_LANES } from "../catalog.ts";
import { requireLane } from "../file/read.ts";
import { deleteLane, savedLanes, saveLane } from "../sql/files.ts";
import { checkReply, LaneShape, showLane } from "./outputs.ts";

export const LaneId = Name.describe("The lane's id");
/** Not trimmed, since a mistake is reported by its line. */
export const Yaml = z.string().describe("The text of a lane file");

const AlsoInGoal = GoalId.nullish().describe("Include this goal's own lanes");

export const laneFileOperations = [
  operation({
    name: "lane.list",
    summary: "List the lanes and presets that can be started.",
    callers: ANYONE,
    inTurn: true,
    readOnly: true,
    input: z.strictObject({ goal: AlsoInGoal, ...pageFields }),
    output: z.object({ lanes: z.array(LaneShape), next_cursor: NextCursor }),
    async run({ input, store, runtime }) {
      if (input.goal) await store.readGoal(input.goal);
      const all = (await lanesFor(runtime.database.sql, input.goal))
        .map(showLane)
        .sort((a, b) => (a.id < b.id ? -1 : 1));
      const { rows, next_cursor } = await page(
        input,
        byName,
        async ({ after = "" }) => all.filter(({ id }) => id > after),
        ({ id }) => id,
      );
      return { lanes: rows, next_cursor };
    },
  }),

  operation({
    name: "lane.show",
    summary: "Show a lane's inputs and stages, and its file.",
    callers: ANYONE,
    inTurn: true,
    readOnly: true,
    input: z.strictObject({ lane: LaneId, goal: AlsoInGoal }),
    output: z.object({ lane: LaneShape, yaml: z.string() }),
    async run({ input, store, runtime }) {
      if (input.goal) await store.readGoal(input.goal);
      const found = await laneNamed(runtime.database.sql, input.goal, input.lane);
      return { lane: showLane(found), yaml: found.yaml };
    },
  }),

  operation({
    name: "lane.check",
    summary: "Find the mistakes in a lane file, each with its line. It starts nothing.",
    callers: ANYONE,
    inTurn: true,
    readOnly: true,
    input: z.strictObject({ yaml: Yaml }),
    output: z.object({
      ok: z.boolean(),
      lane: LaneShape.nullable(),
      problems: z.array(z.object({ line: z.int(), message: z.string() })),
    }),
    run: async ({ input }) => checkReply(input.yaml),
  }),

  operation({
    name: "lane.save",
    summary:
      "Keep a lane file in a goal, to be started by its id. Runs under way keep the version that they started with.",
    callers: PEOPLE,
    role: "owner",
    input: z.strictObject({ goal: GoalId, yaml: Yaml }),
    output: z.object({ lane: LaneShape }),
    run({ input: { goal, yaml }, store }) {
      const { lane } = requireLane(yaml);
      return store.change(async (tx) => {
        await tx.decide(goal, nothing, (draft) => {
          requireNotClosed(draft.goal);
          appendEvent(draft, "lane.saved", { data: { lane: lane.id, version: lane.version } });
        });
        if ((await savedLanes(tx.sql, goal)).filter(({ id }) => id !== lane.id).length >= MAX_SAVED_LANES) {
          throw new Refusal("limit_reached", `A goal may keep ${MAX_SAVED_LANES} lanes. Remove one with lane.remove.`);
        }
        tx.write(saveLane(tx.sql, goal, lane.id, yaml));
        return { lane: showLane({ lane, built_in: false }) };
      });
    },
  }),

  operation({
    name: "lane.remove",
    summary: "Remove a lane that the goal keeps. Its runs go on.",
    callers: PEOPLE,
    role: "owner",
    input: z.strictObject({ goal: GoalId, lane: LaneId }),
    output: z.object({}),
    run: ({ input: { goal, lane }, store }) =>
      store.change(async (tx) => {
        await tx.decide(goal, nothing, (draft) => appendEvent(draft, "lane.removed", { data: { lane } }));
        if ((await deleteLane(tx.sql, goal, lane)).count === 0) throw notFound("saved lane", lane);
        return {};
      }),
  }),
] as const;
