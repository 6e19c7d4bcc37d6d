import { z } from "zod";
import { LINE_COMMENT_LIMITS } from "../../../shared/line-comments.ts";
import { DIFF_WARNINGS, FILE_STATUSES } from "../../kernel/model.ts";
import { AttachmentId, anyText, exactText, oneOf, text } from "./basic.ts";

export const Commit = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "must be a commit's whole hash, as git rev-parse prints it.");

const Count = z
  .int()
  .min(0)
  .max(2 ** 31 - 1);
const Path = exactText(300);

export const NewDiff = z
  .strictObject({
    revision: Commit.describe("The last commit"),
    base: Commit.describe("What it is compared with"),
    files: Count,
    added: Count,
    removed: Count,
    listed: z
      .array(
        z.strictObject({
          path: Path,
          status: z.enum(FILE_STATUSES),
          added: Count.nullable(),
          removed: Count.nullable(),
        }),
      )
      .max(10)
      .describe("The files with the most changed lines"),
    warnings: z
      .array(z.strictObject({ kind: z.enum(DIFF_WARNINGS), count: Count, paths: z.array(Path).max(3) }))
      .max(DIFF_WARNINGS.length),
    file: AttachmentId.nullable().describe("The attachment with the diff's text"),
  })
  .refine(({ files, file }) => files === 0 || file, { path: ["file"], message: "is required when files changed." });

export const NewLineComments = z
  .array(
    z.strictObject({
      path: exactText(LINE_COMMENT_LIMITS.path),
      line: Count.min(1),
      side: oneOf(["old", "new"]).describe("`old` for a removed line, whose path and number are as before the change"),
      code: anyText(LINE_COMMENT_LIMITS.code).describe("The line's text, or its beginning"),
      comment: text(LINE_COMMENT_LIMITS.comment),
    }),
  )
  .max(LINE_COMMENT_LIMITS.count);
