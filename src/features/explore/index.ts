import type { Feature } from "../../core/runtime/service.ts";
import { followTodos } from "./edit.ts";
import { exploreOperations } from "./operations.ts";
import { exploreBrief, explorePacket } from "./outputs.ts";

/** A goal's graph of questions, hypotheses and experiments. */
export const explore: Feature<typeof exploreOperations> = {
  operations: exploreOperations,
  attach: () => ({ reactions: [followTodos], addToBrief: exploreBrief, addToPacket: explorePacket }),
};
