/** The little that we take from a delivery. */
import type { Push } from "./head.ts";

export interface Issue {
  label: string;
  number: number;
  title: string;
  body: string;
}

/** The word of one check, reviewer or pull request on one commit. Of two with one kind, the higher rank stands. */
export interface Report {
  sha: string;
  kind: string;
  summary: string;
  url: string | null;
  passed: boolean;
  rank: number;
}

export interface News {
  repository: string;
  issue?: Issue;
  push?: Push & { repository: string; branch: string };
  report?: Report;
}

export const REPORT_PREFIX = "github:";
export const ENDINGS = ["merged", "closed"];
