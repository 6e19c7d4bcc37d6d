import { z } from "zod";
import { Name, oneOf, optionalText, Tag, text, WebUrl } from "./basic.ts";
import { NewTodo } from "./todo.ts";

export const RefName = text(300);
export const Revision = text(200);

export const Subject = z.strictObject({
  ref: RefName.describe("What it is, such as a branch or a draft"),
  revision: Revision.describe("Its exact version, such as a commit"),
});

export const NewEvidence = z
  .strictObject({
    summary: text(2000).describe("What you saw"),
    kind: Tag.nullish().describe("Such as test or review (default note)"),
    url: WebUrl.nullish(),
    ref: RefName.nullish().describe("What it is about, such as a branch"),
    revision: Revision.nullish().describe("The ref's version when you saw it"),
    passed: z.boolean().nullish().describe("Default true"),
    metrics: z
      .record(text(100), z.number())
      .refine((metrics) => Object.keys(metrics).length <= 50, "may have at most 50 metrics.")
      .nullish()
      .describe("Named numbers"),
    source: oneOf(["runner", "agent"]).nullish().describe("Default agent; only a runner may say runner"),
  })
  .refine(({ ref, revision }) => !ref === !revision, "ref and revision come together. Give both, or neither.");

export const NewHandoff = z.strictObject({
  summary: text(2000).describe("Where the work stands"),
  next: optionalText(2000).describe("What to do next"),
  verify: optionalText(2000).describe("How to check this claim"),
  to: z
    .strictObject({ agent: Name.nullish(), capability: Tag.nullish() })
    .nullish()
    .describe("Reserves what comes next for an agent, or for those with a capability"),
  todos: z
    .array(
      z.preprocess(
        (entry: z.input<typeof NewTodo> | string) => (typeof entry === "string" ? { title: entry } : entry),
        NewTodo,
      ),
    )
    .max(100)
    .nullish()
    .describe("Follow-up todos"),
});

export const reportFields = {
  evidence: z.array(NewEvidence).max(200).nullish().describe("Proof of what happened; done needs some"),
  handoff: NewHandoff.nullish().describe("What the next agent needs in order to go on"),
};

export const BLOCKED_NEEDS_HANDOFF = {
  path: ["handoff"],
  message: "is required when blocked. Say why in its summary.",
};
