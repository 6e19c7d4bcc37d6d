/** The lane file, field by field. docs/reference/lane-file.md says what each one does. */
import { z } from "zod";
import { PRIORITIES } from "../../../core/kernel/model.ts";
import { Name, oneOf, Tag, text, WebUrl, YEAR_SECONDS } from "../../../core/operations/inputs/basic.ts";
import { CronPattern, TimeZone } from "../../../core/operations/inputs/goal.ts";
import { editableTodoFields } from "../../../core/operations/inputs/todo.ts";

const UNIT_SECONDS: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const DURATION = /^(\d+(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)$/;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const FLAGS: ReadonlyMap<string, boolean> = new Map([
  ["true", true],
  ["yes", true],
  ["false", false],
  ["no", false],
]);

/** Names a stage, an input or an outcome. */
const Word = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z][a-z0-9_-]{0,39}$/, 'must be 1 to 40 letters, digits, "_" or "-", and start with a letter.');

/** YAML reads `title: 2030` as a number. */
export function words(max: number) {
  return z.preprocess((value) => (typeof value === "number" ? String(value) : value), text(max));
}

export function numeric(schema: z.ZodNumber) {
  return z.preprocess(
    (value) => (typeof value === "string" && NUMBER.test(value.trim()) ? Number(value) : value),
    schema,
  );
}

const Flag = z.preprocess(
  (value) => (typeof value === "string" ? (FLAGS.get(value.trim().toLowerCase()) ?? value) : value),
  z.boolean(),
);

const Duration = words(40).transform((typed, context) => {
  const [, count, unit = ""] = DURATION.exec(typed.toLowerCase()) ?? [];
  const seconds = Math.round(Number(count) * (UNIT_SECONDS[unit.charAt(0)] ?? Number.NaN));
  if (seconds >= 1 && seconds <= YEAR_SECONDS) return seconds;
  context.addIssue("must be a number with its unit, from 1s to a year: 90s, 30m, 2h or 1d.");
  return z.NEVER;
});

/** A list, for which one item, or several with commas between them, may stand. A repeat means nothing. */
export function list<Item extends z.ZodType>(item: Item, max: number) {
  const items = (value: unknown) => {
    if (typeof value === "number") return [value];
    return typeof value === "string" ? value.split(/[,，\n]/).filter((part) => part.trim()) : value;
  };
  return z.preprocess(items, z.array(item).max(max)).overwrite((all) => [...new Set(all)]);
}

/** Named entries. Names ignore case, so two that differ only in case would silently become one. */
function named<Entry extends z.ZodType>(entry: Entry, max: number) {
  return z.preprocess(
    (value, context) => {
      const names = typeof value === "object" && value !== null ? Object.keys(value) : [];
      if (names.length > max) context.addIssue(`may have at most ${max} entries.`);
      const folded = names.slice(0, max).map((name) => name.trim().toLowerCase());
      const twice = folded.find((name, index) => folded.indexOf(name) !== index);
      if (twice) context.addIssue(`names "${twice.slice(0, 40)}" twice. Remove one.`);
      return value;
    },
    z.record(Word, entry),
  );
}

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
