import type { z } from "zod";
import { suggestion } from "../../../core/operations/parse.ts";

export type Path = readonly PropertyKey[];

/** A mistake, at a place in the file's data. */
export interface Mistake {
  path: Path;
  message: string;
}

/** The same, as its author needs it. */
export interface Problem {
  line: number;
  message: string;
}

export function quoted(text: string): string {
  return JSON.stringify([...text].slice(0, 64).join(""));
}

/** The near miss if there is one, and else all that would have worked. */
export function choices(typed: string, known: readonly string[]): string {
  const listed = known.length > 0 ? ` Use one of: ${known.join(", ")}.` : " There are none to choose from.";
  return suggestion(typed, known) || listed;
}

const SHAPES: Readonly<Record<string, string>> = {
  string: "text. Put it in quotes",
  number: "a number, like 3 or 0.5",
  int: "a whole number",
  boolean: "true or false",
  array: "a list, like [a, b]",
};

/** Zod's complaints, in the words of someone who writes YAML. */
export function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required. Add it.";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${SHAPES[issue.expected] ?? 'indented "name: value" lines'}.`;
    case "invalid_value":
      return `is not allowed.${choices(typeof issue.input === "string" ? issue.input : "", issue.values.map(String))}`;
    case "too_big":
      return `must ${issue.origin === "array" ? `have at most ${issue.maximum} items` : `be at most ${issue.maximum}`}.`;
    case "too_small":
      return issue.origin === "array" ? "must not be empty." : `must be at least ${issue.minimum}.`;
    case "unrecognized_keys":
      return `is not a known field.${choices(issue.keys[0] ?? "", Object.keys((issue.inst as z.ZodObject).shape))}`;
    default:
      return undefined;
  }
}

export function mistakesIn({ issues }: z.ZodError): Mistake[] {
  return issues.map((issue) => {
    if (issue.code === "unrecognized_keys") return { ...issue, path: [...issue.path, issue.keys[0] ?? ""] };
    if (issue.code === "invalid_key") return { ...issue, message: `the name ${issue.issues[0]?.message}` };
    return issue;
  });
}
