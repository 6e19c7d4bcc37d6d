import { z } from "zod";
import { DIFF_WARNINGS, FILE_STATUSES, LANDING_FAILURES, LANDING_OBSTACLES, type Todo } from "../../kernel/model.ts";
import { landableChange } from "../../kernel/status.ts";
import { pick } from "./fields.ts";

export const AttachmentShape = z
  .object({ id: z.string(), name: z.string(), bytes: z.int(), media_type: z.string() })
  .meta({ id: "Attachment" });

export const AttachmentsShape = z.array(AttachmentShape).readonly();

const Size = z.object({
  revision: z.string().describe("The last commit"),
  files: z.int(),
  added: z.int().describe("Lines added"),
  removed: z.int().describe("Lines removed"),
});

export const DiffShape = Size.extend({
  base: z.string().describe("What the commit is compared with"),
  listed: z
    .array(
      z.object({
        path: z.string(),
        status: z.enum(FILE_STATUSES),
        added: z.int().nullable(),
        removed: z.int().nullable(),
      }),
    )
    .describe("The files with the most changed lines. A binary file has no lines"),
  warnings: z
    .array(z.object({ kind: z.enum(DIFF_WARNINGS), count: z.int(), paths: z.array(z.string()) }))
    .describe("What a reviewer should not miss, each with the first few of the files that it is about"),
  file: AttachmentShape.nullable().describe("The diff's text; null if no file changed"),
}).meta({ id: "Diff" });

export const LineCommentShape = z
  .object({
    path: z.string(),
    line: z.int(),
    side: z.enum(["old", "new"]).describe("`old` for a removed line, whose path and number are as before the change"),
    code: z.string().describe("The line's text, or its beginning"),
    comment: z.string(),
  })
  .meta({ id: "LineComment" });

export const ChangeShape = Size.extend({
  landing: z.enum(["waiting", "landed", "failed"]),
  url: z.string().nullable().describe("Its pull request"),
  accepted_by: z.string().nullable().describe("The person who said yes to this commit"),
  target: z.string().nullable().describe("The branch that it lands on, once a lander has tried"),
  landed_as: z.string().nullable().describe("The target's first commit to hold it"),
  problem: z
    .object({
      cause: z.enum([...LANDING_FAILURES, ...LANDING_OBSTACLES]),
      detail: z.string(),
      against: z.string().nullish().describe("The target's commit that it did not fit"),
    })
    .nullable()
    .describe("Why it failed, or what it is waiting for"),
}).meta({ id: "Change" });

export function showChange(todo: Todo): z.output<typeof ChangeShape> | null {
  const change = landableChange(todo);
  return change && { ...pick(change.diff, Size), ...pick(change, ChangeShape) };
}
