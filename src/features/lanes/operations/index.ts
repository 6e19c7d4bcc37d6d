import { exploreOperations } from "../../explore/operations.ts";
import { githubOperations } from "../../github/operations.ts";
import { lessonOperations } from "../../lessons/operations.ts";
import { laneFileOperations } from "./files.ts";
import { laneRunOperations } from "./runs.ts";

export const lanesOperations = [
  ...laneFileOperations,
  ...laneRunOperations,
  ...exploreOperations,
  ...lessonOperations,
  ...githubOperations,
] as const;
