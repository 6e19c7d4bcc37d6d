import { isLoopgateError, LoopgateError } from "../../shared/errors.ts";

export const EXIT = {
  ok: 0,
  no: 1,
  usage: 2,
  denied: 3,
  notFound: 4,
  refused: 5,
  unavailable: 6,
  stillOpen: 7,
} as const;

export const EXIT_MEANINGS: Record<keyof typeof EXIT, string> = {
  ok: "done; yes; approved",
  no: "no (should-run, turn begin); not approved; any other failure",
  usage: "bad flags or input",
  denied: "no token, a bad token, or not allowed",
  notFound: "no such goal, todo, turn or gate",
  refused: "refused by a rule, such as lease_lost",
  unavailable: "the service is unreachable or busy",
  stillOpen: "the gate was still open at --timeout",
};

const BY_STATUS: Record<number, number> = {
  400: EXIT.usage,
  401: EXIT.denied,
  403: EXIT.denied,
  404: EXIT.notFound,
  409: EXIT.refused,
  413: EXIT.usage,
};

export function exitCodeOf(error: unknown): number {
  if (!isLoopgateError(error)) return EXIT.no;
  return error.code === "unavailable" ? EXIT.unavailable : (BY_STATUS[error.status] ?? EXIT.unavailable);
}

/** Bad input found before the service was asked. It is reported as the service would report it. */
export function usageError(message: string): LoopgateError {
  return new LoopgateError("invalid_input", message, 400);
}
