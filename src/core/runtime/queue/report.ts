import { isUnavailable } from "../../store/database/outage.ts";
import type { Log } from "./job.ts";

export interface Report {
  job(name: string, error: unknown, id?: string): void;
  broker(error: unknown): void;
}

const QUIET_MS = 30_000;

/** Logs failures. What fails is tried again every second, so each cause is logged only now and then. */
export function createReport(log: Log): Report {
  const lastLogged = new Map<string, number>();

  function isNews(cause: string): boolean {
    const now = performance.now();
    if (now - (lastLogged.get(cause) ?? -QUIET_MS) < QUIET_MS) return false;
    lastLogged.set(cause, now);
    return true;
  }

  // Only the message: a driver's error can carry its command, and with it a password.
  const reason = (error: unknown) => (error instanceof Error ? error.message || error.name : String(error));

  return {
    job(name, error, id) {
      if (isUnavailable(error)) {
        if (isNews("outage")) log.warn({ job: name, reason: reason(error) }, "jobs are waiting for the database");
      } else if (isNews(`job ${name}`)) {
        log.error({ job: name, id, err: error }, "a job failed and will be tried again");
      }
    },
    broker(error) {
      if (isNews("broker")) log.warn({ reason: reason(error) }, "the job queue is out of reach; nothing is lost");
    },
  };
}
