/** Reads what a host prints. Its JSON may have any shape, so a value of the wrong type counts as empty. */
import { isRecord } from "../../shared/json.ts";
import { clip } from "../../shared/text.ts";
import type { ProcessTree } from "../process-tree.ts";
import type { ProviderFailure } from "./host.ts";

export type Json = Record<string, unknown>;
export type Cause = ProviderFailure["cause"];

export const record = (value: unknown): Json => (isRecord(value) ? value : {});
export const textOf = (value: unknown): string => (typeof value === "string" ? value : "");
export const count = (value: unknown): number => (typeof value === "number" && value > 0 ? value : 0);

const MAX_LABEL_LENGTH = 200;
export const MAX_ERROR_LENGTH = 1000;
export const MAX_DETAIL_LENGTH = 2000;

export const CAUSE_BY_STATUS: Record<number, Cause> = { 401: "sign_in", 402: "account", 429: "rate_limit" };

/** Null for what is not JSON, such as a line that a wrapper script printed. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** What a tool call is about: the first of these fields that its input has, as one short line. */
export function subjectIn(input: unknown, fields: readonly string[], folder: string): string {
  const subject = fields.map((field) => textOf(record(input)[field])).find(Boolean) ?? "";
  const relative = folder && subject.startsWith(`${folder}/`) ? subject.slice(folder.length + 1) : subject;
  return clip(relative, MAX_LABEL_LENGTH).replace(/\s+/g, " ");
}

/** Gives a way to read the end of what the program has printed on stderr. */
export function followStderr({ child }: ProcessTree): () => string {
  let printed = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (printed = (printed + text).slice(-MAX_DETAIL_LENGTH)));
  return () => printed;
}
