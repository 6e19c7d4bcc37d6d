import type { Feature } from "../../core/runtime/service.ts";
import { exportTrajectory, getTrajectory } from "./operations.ts";

const operations = [getTrajectory, exportTrajectory] as const;

/** A goal's history as a picture, and an export of it that is safe to publish. */
export const trajectory: Feature<typeof operations> = { operations };
