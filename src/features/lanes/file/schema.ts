/** The lane file, field by field. docs/guides/lanes.md says what each one does. */
import { z } from "zod";
import { PRIORITIES } from "../../../core/kernel/model.ts";
import { Name, oneOf, Tag, text, WebUrl } from "../../../core/operations/inputs/basic.ts";
import { CronPattern, TimeZone } from "../../../core/operations/inputs/goal.ts";
import { editableTodoFields } from "../../../core/operations/inputs/todo.ts";
import { Duration, Flag, list, named, numeric, Word, words } from "./values.ts";

export const MAX_ITEMS = 200;
const MAX_STAGES = 50;
const MAX_INPUTS = 30;

export const INPUT_TYPES = ["text", "number", "list", "run"] as const;

const Input = z.strictObject({
  description: words(500).optional(),
  type: oneOf(INPUT_TYPES).default("text"),
  default: z.union([z.string(), z.number(), z.array(words(300))], "must be text, a number or a list.").optional(),
  optional: Flag.default(false),
  untrusted: Flag.default(false),
  same: list(Word, MAX_INPUTS).default([]),
});

const Count = numeric(z.int().min(1).max(1000));

const StageFields = z.strictObject({
  title: words(500),
  instructions: words(4000),
  priority: oneOf(PRIORITIES).optional(),
  capabilities: list(Tag, 50).default([]),
  write_scope: list(z.string(), 100).pipe(editableTodoFields.write_scope.unwrap().unwrap()).default([]),
  check: text(100).optional(),
  review: oneOf(["agent", "person"]).optional(),
  after: Duration.optional(),
  every: Duration.optional(),
  for_each: list(words(300), MAX_ITEMS).optional(),
  requires: list(Tag, 20).default([]),
  verdicts: list(Word, 20).default([]),
  metrics: list(text(100), 20).default([]),
  links: list(Tag, 20).default([]),
  within: list(WebUrl, MAX_ITEMS).optional(),
  subject: oneOf(["sets", "keeps"]).optional(),
  not_by: list(Word, 10).default([]),
  beats: z
    .strictObject({
      stages: list(Word, 10),
      metric: text(100),
      margin: numeric(z.number().min(0)).default(0),
      direction: oneOf(["higher", "lower"]).default("higher"),
      target: numeric(z.number()).optional(),
      patience: Count.optional(),
    })
    .optional(),
  gate: z.strictObject({ question: words(2000), action: Tag.optional() }).optional(),
  read_only: Flag.default(false),
  signals: Word.optional(),
  rounds: Count.optional(),
  next: z.preprocess((value) => (typeof value === "string" ? { done: value } : value), named(Word, 40)).default({}),
});

/** What can be read before any input has a value. */
export const Head = z.object({
  id: Name,
  version: numeric(z.int().min(1).max(1_000_000)).default(1),
  summary: words(500).default(""),
  rule: words(500).optional(),
  inputs: named(Input, MAX_INPUTS).default({}),
});

export const LaneFile = z.strictObject({
  ...Head.shape,
  schedule: z.strictObject({ cron: CronPattern, time_zone: TimeZone.optional() }).optional(),
  stages: named(StageFields, MAX_STAGES).refine((stages) => Object.keys(stages).length > 0, "needs a stage. Add one."),
});

export type Input = z.output<typeof Input>;
export type Stage = z.output<typeof StageFields> & { id: string };
/** The stages are a list, as their order matters and Postgres keeps none among an object's keys. */
export type Lane = Omit<z.output<typeof LaneFile>, "stages"> & { stages: Stage[] };

/** Where an outcome may lead, besides a stage. */
export const ENDINGS = ["finish", "stop"];

/** Unless it says otherwise, a stage that is done leads to the one below it. */
export function laneOf(file: z.output<typeof LaneFile>): Lane {
  const entries = Object.entries(file.stages);
  const stages = entries.map(([id, stage], index) => {
    const next = { done: entries[index + 1]?.[0] ?? "finish", ...stage.next };
    return { ...stage, id, next };
  });
  return { ...file, stages };
}
