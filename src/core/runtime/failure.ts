import type { Logger } from "pino";
import { Refusal } from "../kernel/refusal.ts";
import { isUnavailable } from "../store/database/outage.ts";

/** What a caller is told about an error. Only our own refusals speak for themselves; the rest go to the log. */
export function asRefusal(error: unknown, log: Pick<Logger, "error">): Refusal {
  if (error instanceof Refusal) return error;
  if (isUnavailable(error)) {
    return new Refusal(
      "unavailable",
      "The database is away or busy. Try again shortly, with the same Idempotency-Key.",
    );
  }
  log.error({ err: error }, "a call failed");
  return new Refusal("internal", "Something went wrong in the service. Its log has the details.");
}
