import { exploreOperations } from "./lanes/explore.ts";
import { laneFileOperations } from "./lanes/files.ts";
import { githubOperations } from "./lanes/github.ts";
import { lessonOperations } from "./lanes/lessons.ts";
import { laneRunOperations } from "./lanes/runs.ts";

export const lanesOperations = [
  ...laneFileOperations,
  ...laneRunOperations,
  ...exploreOperations,
  ...lessonOperations,
  ...githubOperations,
] as const;
