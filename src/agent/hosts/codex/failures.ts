/** Tells the provider's failures from Codex's other errors. */
import { isRecord } from "../../../shared/json.ts";
import type { ProviderFailure } from "../host.ts";
import type { Cause } from "../output.ts";
import { rateLimitReset } from "../rate-limit.ts";

/** By `codexErrorInfo`, which only the app-server gives. */
const CAUSE_BY_CODE: Record<string, Cause> = {
  unauthorized: "sign_in",
  usageLimitExceeded: "account",
  apiKeySpendLimitExceeded: "account",
  projectSpendLimitExceeded: "account",
  organizationSpendLimitExceeded: "account",
  rateLimitExceeded: "rate_limit",
  serverOverloaded: "outage",
  internalServerError: "outage",
  flexUnavailable: "outage",
  policyCapacityUnavailable: "outage",
};

/** By how Codex words its own errors. */
const CAUSE_BY_WORDS: [RegExp, Cause][] = [
  [/^Missing environment variable|access token could not be refreshed|(log|sign) in again/i, "sign_in"],
  [/^Quota exceeded|out of credits|spend (cap|limit)/i, "account"],
  [/high demand|at capacity|^stream disconnected|^Connection failed|error sending request/i, "outage"],
];

/** `message` must come from an error event of Codex's. Null if the provider is not at fault. */
export function providerFailure(message: string, code?: unknown): ProviderFailure | null {
  const cause = causeByCode(code) ?? causeByWords(message);
  // Codex has one code for an empty account and for a plan's limit, but only the limit comes to an end.
  const mayEnd = cause === null || cause === "rate_limit" || code === "usageLimitExceeded";
  const resetAt = mayEnd ? rateLimitReset(message, Date.now()) : null;
  if (resetAt !== null) return { cause: "rate_limit", message, resetAt };
  return cause && { cause, message };
}

function causeByCode(code: unknown): Cause | null {
  if (typeof code === "string") return CAUSE_BY_CODE[code] ?? null;
  const [detail] = isRecord(code) ? Object.values(code) : [];
  if (!isRecord(detail) || !("httpStatusCode" in detail)) return null;
  return detail.httpStatusCode === null ? "outage" : causeByStatus(Number(detail.httpStatusCode));
}

function causeByWords(message: string): Cause | null {
  const status = /^(?:unexpected status|exceeded retry limit, last status:) (\d{3})/.exec(message)?.[1];
  return status ? causeByStatus(Number(status)) : (CAUSE_BY_WORDS.find(([words]) => words.test(message))?.[1] ?? null);
}

function causeByStatus(status: number): Cause | null {
  if (status >= 500) return "outage";
  return ({ 401: "sign_in", 402: "account", 403: "sign_in", 429: "rate_limit" } as const)[status] ?? null;
}

/** For a request that the provider refuses as invalid, Codex passes on the whole JSON body. */
export function errorSentence(message: string): string {
  const quoted = /^\s*\{.*?"(?:message|detail)":\s*("(?:[^"\\\n]|\\["\\/nrt]|\\u[\da-fA-F]{4})*")/s.exec(message)?.[1];
  if (quoted) return JSON.parse(quoted.replaceAll("\t", " ")) as string;
  return /^\s*\{/.test(message) ? "The provider refused Codex's request." : message;
}
