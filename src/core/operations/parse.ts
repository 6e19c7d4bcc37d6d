/** The edge: turns whatever a caller sent into typed input, or into one message that names the field. */
import { closest, distance } from "fastest-levenshtein";
import type { z } from "zod";
import { Refusal } from "../kernel/refusal.ts";

const MAX_DEPTH = 16;
const SHOWN_ISSUES = 3;
const LONE_SURROGATE = /\p{Surrogate}/u;

function invalid(path: readonly PropertyKey[], cause: string): string {
  const field = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${shown(String(step))}`)).join("");
  return `${field.replace(/^\./, "") || "body"}: ${cause}`;
}

function shown(name: string): string {
  return JSON.stringify([...name].slice(0, 64).join("")).slice(1, -1);
}

/** Refuses what Postgres could not store as sent, and nesting that no operation needs. */
function requireStorable(value: unknown, path: PropertyKey[]): void {
  if (typeof value === "string") {
    if (value.includes("\0")) throw new Refusal("invalid_input", invalid(path, "contains a NUL character. Remove it."));
    if (LONE_SURROGATE.test(value)) {
      throw new Refusal(
        "invalid_input",
        invalid(path, "contains a lone surrogate, half of a character. Cut text between characters."),
      );
    }
  }
  if (typeof value !== "object" || value === null) return;
  if (path.length >= MAX_DEPTH) {
    throw new Refusal("invalid_input", invalid(path.slice(0, 1), `is nested more than ${MAX_DEPTH} deep. Flatten it.`));
  }
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    path.push(key);
    if (key === "__proto__")
      throw new Refusal("invalid_input", invalid(path, "is not allowed as a name. Choose another."));
    requireStorable(key, path);
    requireStorable(inner, path);
    path.pop();
  }
}

/** A near miss among the names that would have worked. */
export function suggestion(name: string, known: readonly string[]): string {
  const typed = name.slice(0, 64).toLowerCase();
  const best = known.length > 0 ? closest(typed, known) : null;
  return best && distance(typed, best) <= 3 ? ` Did you mean "${best}"?` : "";
}

function describe(issue: z.core.$ZodIssue, schema: z.ZodObject): string {
  if (issue.code === "unrecognized_keys") {
    const [name = ""] = issue.keys;
    const hint = issue.path.length === 0 ? suggestion(name, Object.keys(schema.shape)) : "";
    return invalid([...issue.path, name], `is not a known field.${hint || " Remove it."}`);
  }
  if (issue.code === "invalid_key" && issue.issues[0])
    return invalid(issue.path, `the name ${issue.issues[0].message}`);
  return invalid(issue.path, issue.message);
}

function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required. Add it.";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${issue.expected === "int" ? "a whole number" : `a JSON ${issue.expected.replace("record", "object")}`}.`;
    case "invalid_value":
      return `must be one of ${issue.values.map(String).join(", ")}.`;
    case "too_big":
      return issue.origin === "array"
        ? `may have at most ${issue.maximum} items.`
        : `must be at most ${issue.maximum}.`;
    case "too_small":
      return issue.origin === "array" ? `needs at least ${issue.minimum} items.` : `must be at least ${issue.minimum}.`;
    default:
      return undefined;
  }
}

export function parseInput<Schema extends z.ZodObject>(schema: Schema, body: unknown): z.output<Schema> {
  requireStorable(body, []);
  const parsed = schema.safeParse(body, { error: plainWords });
  if (parsed.success) return parsed.data;
  // A misspelt field also shows as a missing one, and the misspelling is the better clue.
  const issues = parsed.error.issues.toSorted(
    (a, b) => Number(b.code === "unrecognized_keys") - Number(a.code === "unrecognized_keys"),
  );
  throw new Refusal(
    "invalid_input",
    issues
      .slice(0, SHOWN_ISSUES)
      .map((issue) => describe(issue, schema))
      .join(" "),
  );
}
