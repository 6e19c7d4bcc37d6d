/** Reads what Claude Code prints as JSON. Cursor's `agent -p` prints its results in the same shape. */

import { isRecord } from "../../../shared/json.ts";
import { clip } from "../../../shared/text.ts";
import type { HostEvent, Usage } from "../host.ts";
import {
  CAUSE_BY_STATUS,
  type Cause,
  count,
  type Json,
  MAX_ERROR_LENGTH,
  record,
  subjectIn,
  textOf,
} from "../output.ts";
import { rateLimitReset } from "../rate-limit.ts";

const records = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(isRecord) : []);

const LONG_WAIT_MS = 60_000;

const CAUSES: Record<string, Cause> = {
  authentication_failed: "sign_in",
  oauth_org_not_allowed: "sign_in",
  verification_required: "sign_in",
  cloud_credential_error: "sign_in",
  billing_error: "account",
  account_on_hold: "account",
  rate_limit: "rate_limit",
  overloaded: "outage",
  server_error: "outage",
};
/** `--output-format json` prints only the result, and there these failures have no status code of their own. */
const WORDINGS: [RegExp, Cause][] = [
  [/credit balance is too low/i, "account"],
  [/run \/login|invalid api key|failed to authenticate/i, "sign_in"],
  [/^API Error: (unable to connect|connection)|^request timed out/i, "outage"],
];

/** How many calls must fail before it is no blip. One retry is how Claude Code renews a token that has just run out. */
const FAILED_CALLS: Record<Cause, number> = { account: 1, sign_in: 2, rate_limit: 4, outage: 4 };

const VERBS: Record<string, string> = {
  Bash: "Running",
  PowerShell: "Running",
  Read: "Reading",
  Write: "Editing",
  Edit: "Editing",
  NotebookEdit: "Editing",
  Glob: "Searching for",
  Grep: "Searching for",
  WebSearch: "Searching the web for",
  WebFetch: "Fetching",
  Agent: "Delegating:",
};
const SUBJECT_FIELDS = ["command", "file_path", "notebook_path", "pattern", "url", "query", "description"];

/** `refusedByUs` has the ids of the calls that the runner refused, which Claude Code lists with its own refusals. */
export function eventReader(refusedByUs: ReadonlySet<string> = new Set()): (event: Json) => HostEvent[] | null {
  let folder = "";
  /** What the events before a failed result said of its cause. */
  let trouble: { cause?: Cause; resetAt?: number } = {};

  const subjectOf = (input: unknown) => subjectIn(input, SUBJECT_FIELDS, folder);

  function activityOf(call: Json): HostEvent {
    const name = textOf(call.name);
    const verb = VERBS[name];
    return { type: "activity", text: verb ? `${verb} ${subjectOf(call.input)}` : `Using ${name.split("__").at(-1)}` };
  }

  function readAssistant(event: Json): HostEvent[] {
    const fromMainAgent = !event.parent_tool_use_id;
    // An error of the provider's is printed as if the model had said it.
    if (event.error) {
      if (fromMainAgent) trouble.cause = CAUSES[textOf(event.error)] ?? CAUSES[textOf(event.api_error_type)];
      return [];
    }
    trouble.cause = undefined;
    return records(record(event.message).content).map((block) => {
      if (block.type === "tool_use") return activityOf(block);
      return fromMainAgent && textOf(block.text) ? { type: "message", text: textOf(block.text) } : { type: "activity" };
    });
  }

  function readResult(event: Json): HostEvent[] {
    const events: HostEvent[] = [];
    const usage = usageOf(event.total_cost_usd, event.modelUsage, event.usage);
    if (textOf(event.session_id) && usage?.usd !== undefined)
      events.push({ type: "session", id: textOf(event.session_id) });
    if (usage) events.push({ type: "usage", usage });
    for (const denial of records(event.permission_denials)) {
      const what = [textOf(denial.tool_name) || "A tool", subjectOf(denial.tool_input)].filter(Boolean).join(": ");
      if (!refusedByUs.has(textOf(denial.tool_use_id))) events.push({ type: "denied", what });
    }
    const { cause, resetAt } = trouble;
    trouble = {};
    if (event.is_error !== true && !textOf(event.subtype).startsWith("error")) {
      if (textOf(event.result)) events.push({ type: "message", text: textOf(event.result) });
      return [...events, { type: "result" }];
    }
    const error = errorOf(event);
    if (event.subtype === "error_max_budget_usd") return [...events, { type: "result", error, overBudget: true }];
    // Under the other subtypes, the run ended for a reason of Claude Code's own.
    if (!textOf(event.subtype).startsWith("error")) {
      const limitEnds = resetAt ?? rateLimitReset(error, Date.now()) ?? undefined;
      const worded = WORDINGS.find(([words]) => words.test(error))?.[1] ?? (limitEnds ? "rate_limit" : undefined);
      const found = cause ?? causeOfStatus(event.api_error_status) ?? worded;
      if (found) events.push(providerEvent(found, error, limitEnds));
    }
    return [...events, { type: "result", error }];
  }

  return (event) => {
    switch (event.type) {
      case "system":
        folder = textOf(event.cwd) || folder;
        if (event.subtype === "api_retry") return readRetry(event);
        if (event.subtype === "task_progress" || event.subtype === "thinking_tokens") return [{ type: "activity" }];
        return event.subtype ? [] : null;
      case "assistant":
        return isRecord(event.message) ? readAssistant(event) : null;
      case "user":
        return isRecord(event.message) ? [{ type: "activity" }] : null;
      case "stream_event":
        return record(event.event).type === "ping" ? [] : [{ type: "activity" }];
      case "rate_limit_event": {
        const { status, resetsAt } = record(event.rate_limit_info);
        trouble.resetAt = (status === "rejected" && count(resetsAt) * 1000) || undefined;
        return [];
      }
      case "result":
        return ["subtype", "result", "is_error", "total_cost_usd", "permission_denials"].some((key) => key in event)
          ? readResult(event)
          : null;
      default:
        return typeof event.total_cost_usd === "number" ? readResult(event) : null;
    }
  };
}

function causeOfStatus(status: unknown): Cause | undefined {
  return count(status) >= 500 ? "outage" : CAUSE_BY_STATUS[count(status)];
}

function providerEvent(cause: Cause, message: string, resetAt: number | undefined): HostEvent {
  return { type: "provider", failure: { cause, message, ...(cause === "rate_limit" && resetAt && { resetAt }) } };
}

function readRetry(event: Json): HostEvent[] {
  const cause = CAUSES[textOf(event.error)] ?? causeOfStatus(event.error_status) ?? "outage";
  const delay = count(event.retry_delay_ms);
  if (count(event.attempt) < FAILED_CALLS[cause] && delay <= LONG_WAIT_MS) return [];
  const message = count(event.error_status)
    ? `The provider answered ${count(event.error_status)} (${textOf(event.error).replaceAll("_", " ")}).`
    : "The provider could not be reached.";
  return [providerEvent(cause, message, count(record(event.usage_limit).resets_at) * 1000 || Date.now() + delay)];
}

function errorOf(result: Json): string {
  const said = textOf(result.result) || [result.errors].flat().map(textOf).filter(Boolean).join(" ");
  // The provider's whole answer may follow, as in `API Error: 400 {"error":{"message":"..."}}`.
  const plain = said.replace(/\{.*"message":"((?:[^"\\]|\\.)*)".*\}/s, "$1");
  return clip(plain, MAX_ERROR_LENGTH) || "The run ended with an error that the host did not describe.";
}

/** `mainAgent` leaves out subagents, so it is only the fallback. Each count has three spellings, the last Cursor's. */
export function usageOf(usd: unknown, byModel: unknown, mainAgent?: unknown): Usage | null {
  const models = records(Object.values(record(byModel)));
  const parts = models.length > 0 ? models : records([mainAgent]);
  if (parts.length === 0 && typeof usd !== "number") return null;
  const sum = (...names: string[]) =>
    Math.round(parts.flatMap((part) => names.map((name) => count(part[name]))).reduce((a, b) => a + b, 0));
  return {
    input:
      sum("inputTokens", "input_tokens") +
      sum("cacheCreationInputTokens", "cache_creation_input_tokens", "cacheWriteTokens"),
    cached: sum("cacheReadInputTokens", "cache_read_input_tokens", "cacheReadTokens"),
    output: sum("outputTokens", "output_tokens"),
    ...(typeof usd === "number" && { usd: count(usd) }),
  };
}
