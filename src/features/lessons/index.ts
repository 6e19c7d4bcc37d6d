import type { ChatFeatureParts } from "../../chat/commands/command.ts";
import type { Feature } from "../../core/runtime/service.ts";
import { lessonCommand } from "./command.ts";
import { lessonsBrief, lessonsPacket, proposeLessons } from "./memory.ts";
import { lessonOperations } from "./operations.ts";

/** Turns people's feedback into lessons that later briefs carry. */
export const lessons: Feature<typeof lessonOperations> = {
  operations: lessonOperations,
  attach: (): ChatFeatureParts => ({
    chatCommands: [lessonCommand],
    reactions: [proposeLessons],
    addToBrief: lessonsBrief,
    addToPacket: lessonsPacket,
  }),
};
