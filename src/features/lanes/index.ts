import type { ChatFeatureParts } from "../../chat/commands/command.ts";
import type { Feature } from "../../core/runtime/service.ts";
import { laneCommand } from "./chat/lane.ts";
import { laneFileOperations } from "./operations/files.ts";
import { laneRunOperations } from "./operations/runs.ts";
import { laneBrief } from "./run/brief.ts";
import { guards } from "./run/guards.ts";
import { runReactions } from "./run/reactions.ts";
import { scheduleJob } from "./schedule.ts";

const operations = [...laneFileOperations, ...laneRunOperations] as const;

/** Ready-made kinds of work, each a file of stages that a run passes through. */
export const lanes: Feature<typeof operations> = {
  operations,
  attach: (service): ChatFeatureParts => ({
    chatCommands: [laneCommand],
    reactions: [...guards, ...runReactions],
    jobs: [scheduleJob(service)],
    addToBrief: (sql, _state, hold) => laneBrief(sql, hold),
  }),
};
