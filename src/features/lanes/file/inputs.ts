/** A lane's inputs, and the `{{name}}` placeholders that stand for them. A value is put in once, and never read again. */
import { z } from "zod";
import { own } from "../../../shared/json.ts";
import { choices, type Mistake, type Path, plainWords, quoted } from "./problem.ts";
import { type Input, list, MAX_ITEMS, numeric, words } from "./schema.ts";

export type Value = string | number | string[] | null;
export type Values = Readonly<Record<string, Value>>;
export type Inputs = Readonly<Record<string, Input>>;

const PLACEHOLDER = /\{\{ *([\w-]+) *\}\}/g;
const WHOLE = /^\s*\{\{ *([\w-]+) *\}\}\s*$/;

const MAX_FILLED = 500_000;

/** Known only once a run is under way. */
export const RUN_NAMES = ["run", "item", "signal"];

const TYPES: Record<Input["type"], z.ZodType<Value>> = {
  text: words(20_000),
  number: numeric(z.number()),
  list: list(words(300), MAX_ITEMS).refine((items) => items.length > 0, "must not be empty."),
  run: words(200),
};

/** Each input's value: what was given, else its default. Paths start at the input's name. */
export function valuesOf(inputs: Inputs, given: Readonly<Record<string, unknown>>) {
  const typed = new Map(Object.entries(given).map(([name, value]) => [name.trim().toLowerCase(), value]));
  const names = Object.keys(inputs);
  const mistakes: Mistake[] = [...typed.keys()]
    .filter((name) => !names.includes(name))
    .map((name) => ({ path: [name], message: `is not an input of this lane.${choices(name, names)}` }));
  const values: Record<string, Value> = {};
  for (const [name, input] of Object.entries(inputs)) {
    const raw = typed.get(name);
    const value = (typeof raw === "string" && !raw.trim() ? null : raw) ?? input.default;
    const parsed = value === undefined ? null : TYPES[input.type].safeParse(value, { error: plainWords });
    values[name] = parsed?.data ?? null;
    const missing = !parsed && !input.optional && `is required. ${input.description ?? "Give it a value."}`;
    const message = parsed?.error?.issues[0]?.message ?? missing;
    if (message) mistakes.push({ path: [name], message });
  }
  return { values, mistakes };
}

export function asText(value: Value | undefined): string {
  return Array.isArray(value) ? value.join(", ") : String(value ?? "none");
}

export function fill(template: string, values: Values): string {
  return template.replace(PLACEHOLDER, (_match, name: string) => asText(own(values, name.toLowerCase())));
}

export function namesIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, name = ""]) => name.toLowerCase());
}

/** Prose is filled in as each todo is made, when the run's own names have values too. */
function isProse(path: Path): boolean {
  return path[0] === "stages" && path.length > 2 && ["title", "instructions", "question"].includes(String(path.at(-1)));
}

/** A place where a placeholder was, and the inputs that it named. */
export interface Use {
  path: Path;
  names: string[];
}

/** Puts values into every field but prose. An optional input with no value leaves its field out, as an empty line does. */
export function fillFields(data: unknown, values: Values): { filled: unknown; uses: Use[] } {
  const uses: Use[] = [];
  function walk(node: unknown, path: Path): unknown {
    if (Array.isArray(node)) return node.flatMap((item, index) => walk(item, [...path, index]) ?? []);
    if (typeof node === "object" && node !== null) {
      const entries = Object.entries(node).map(([name, inner]) => [name, walk(inner, [...path, name])] as const);
      // An input or a stage with nothing under it is still one.
      const kept = entries.map(([name, inner]) => [
        name,
        inner ?? (path.length === 1 && path[0] !== "schedule" ? {} : null),
      ]);
      return Object.fromEntries(kept.filter(([, inner]) => inner !== null));
    }
    if (typeof node !== "string" || (path[0] !== "stages" && path[0] !== "schedule")) return node;
    const names = namesIn(node);
    if (names.length > 0) uses.push({ path, names });
    if (isProse(path)) return node;
    return WHOLE.test(node) ? (own(values, names[0] ?? "") ?? null) : fill(node, values);
  }
  return { filled: walk(data, []), uses };
}

/** A long value in many places would do what the limit on aliases prevents. */
export function overgrowth(uses: readonly Use[], values: Values): Mistake | undefined {
  const lengths = new Map(Object.entries(values).map(([name, value]) => [name, asText(value).length]));
  let total = 0;
  for (const { path, names } of uses) {
    total += names.reduce((sum, name) => sum + (lengths.get(name) ?? 0), 0);
    if (total > MAX_FILLED)
      return { path, message: `the placeholders add up to over ${MAX_FILLED} characters. Use shorter values.` };
  }
  return undefined;
}

export function misuses(uses: readonly Use[], inputs: Inputs): Mistake[] {
  return uses.flatMap(({ path, names }) =>
    names.flatMap((name) => {
      const known = [...Object.keys(inputs), ...(isProse(path) ? RUN_NAMES : [])];
      if (!known.includes(name)) return { path, message: `${quoted(name)} is not an input.${choices(name, known)}` };
      const outside = name === "signal" || own(inputs, name)?.untrusted;
      if (!outside || (isProse(path) && path.at(-1) !== "instructions")) return [];
      const message = `${quoted(name)} is untrusted, so it may stand only in a title or a question. The todo's description carries it.`;
      return { path, message };
    }),
  );
}
