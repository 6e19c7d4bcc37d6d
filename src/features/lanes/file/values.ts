/** Values as people write them in YAML, on a command line or in chat. */
import { z } from "zod";
import { text, YEAR_SECONDS } from "../../../core/operations/inputs/basic.ts";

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
export const Word = z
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

export const Flag = z.preprocess(
  (value) => (typeof value === "string" ? (FLAGS.get(value.trim().toLowerCase()) ?? value) : value),
  z.boolean(),
);

export const Duration = words(40).transform((typed, context) => {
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
export function named<Entry extends z.ZodType>(entry: Entry, max: number) {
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
