/** Reads the message parts and errors that OpenCode's server and `opencode run --format json` both report. */

import { clip } from "../../../shared/text.ts";
import type { HostEvent, ProviderFailure, Usage } from "../host.ts";
import { CAUSE_BY_STATUS, count, type Json, MAX_ERROR_LENGTH, record, subjectIn, textOf } from "../output.ts";
import { rateLimitReset } from "../rate-limit.ts";

/** Adds up steps or sessions. OpenCode gives a cost of 0 when it knows no price, so that is no measurement. */
export function addUsage(sum: Usage | undefined, { cost, tokens }: Json): Usage {
  const { input, output, reasoning, cache } = record(tokens);
  const usd = (sum?.usd ?? 0) + count(cost);
  return {
    input: (sum?.input ?? 0) + count(input) + count(record(cache).write),
    cached: (sum?.cached ?? 0) + count(record(cache).read),
    output: (sum?.output ?? 0) + count(output) + count(reasoning),
    ...(usd > 0 && { usd }),
  };
}

const VERBS: Record<string, string> = {
  bash: "Running",
  read: "Reading",
  write: "Editing",
  edit: "Editing",
  glob: "Searching for",
  grep: "Searching for",
  websearch: "Searching the web for",
  webfetch: "Fetching",
  task: "Delegating:",
};
const SUBJECT_FIELDS = ["command", "filePath", "pattern", "url", "query", "description"];

export function activityOf(tool: string, input: unknown, folder = ""): HostEvent {
  const verb = VERBS[tool];
  const name = tool.replace(/^loopgate_/, "");
  return { type: "activity", text: verb ? `${verb} ${subjectIn(input, SUBJECT_FIELDS, folder)}` : `Using ${name}` };
}

export function denialOf(tool: string, input: unknown, folder = ""): HostEvent {
  return { type: "denied", what: [tool, subjectIn(input, SUBJECT_FIELDS, folder)].filter(Boolean).join(": ") };
}

/** How the error of a tool call begins when a rule denies it, and when a prompt for it is rejected. */
export const DENIED_BY_RULE = /^The user has specified a rule which prevents/;
export const REJECTED = /^The user rejected permission/;

/** Anthropic says this with a 400, and OpenAI with a 429. */
const EMPTY_ACCOUNT = /credit balance|insufficient[ _](quota|balance|credits|funds)|exceeded your current quota/i;
const RATE_LIMIT = /rate[ _-]?limit|usage limit|too many requests/i;

/** An error event's sentence, and what it says of the provider. */
export function readError(error: unknown): { message: string; failure?: ProviderFailure } {
  const { name, data } = record(error);
  const { statusCode, isRetryable, responseBody, responseHeaders } = record(data);
  const said = textOf(record(data).message) || textOf(record(error).message);
  // A stack trace may follow the first line, and the line itself may be the provider's whole answer.
  const plain = (said.split("\n")[0] ?? "").replace(/\{.*"message":"((?:[^"\\]|\\.)*)".*\}/, "$1");
  const message = clip(plain, MAX_ERROR_LENGTH) || `OpenCode failed with ${textOf(name) || "an error"}.`;
  if (name === "ProviderAuthError") return { message, failure: { cause: "sign_in", message } };
  if (name !== "APIError" && !statusCode) return { message };

  const unreachable = count(statusCode) >= 500 || isRetryable === true;
  const cause = EMPTY_ACCOUNT.test(`${said} ${textOf(responseBody)}`)
    ? "account"
    : (CAUSE_BY_STATUS[count(statusCode)] ?? (unreachable ? "outage" : undefined));
  const resetAt =
    cause === "rate_limit" && rateLimitReset(JSON.stringify({ statusCode, said, responseHeaders }), Date.now());
  return { message, ...(cause && { failure: { cause, message, ...(resetAt && { resetAt }) } }) };
}

const FAILED_CALLS = 4;
const LONG_WAIT_MS = 60_000;

/** Null while it may be a blip. A retry carries no status code, so only the provider's words tell its cause. */
export function readRetry(retry: { attempt: number; message: string; next: number }): ProviderFailure | null {
  const message = clip(retry.message, MAX_ERROR_LENGTH);
  if (EMPTY_ACCOUNT.test(message)) return { cause: "account", message };
  if (retry.attempt < FAILED_CALLS && retry.next - Date.now() <= LONG_WAIT_MS) return null;
  return RATE_LIMIT.test(message)
    ? { cause: "rate_limit", message, resetAt: retry.next }
    : { cause: "outage", message };
}
