import type { Feature } from "../../core/runtime/service.ts";
import { loopxOperations } from "./operations.ts";

/** Takes in a LoopX project that the CLI has read. */
export const loopx: Feature<typeof loopxOperations> = { operations: loopxOperations };
