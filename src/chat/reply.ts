import { setTimeout as sleep } from "node:timers/promises";
import { failedAs } from "./failure.ts";

/** Both platforms want an acknowledgement within 3 s. */
const ACK_WITHIN_MS = 2400;
const TRIES = 4;

/** The result of `work`, or "late" once it is time to acknowledge without it. */
export async function inTime<Result>(work: Promise<Result>): Promise<Result | "late"> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<"late">((resolve) => {
    timer = setTimeout(resolve, ACK_WITHIN_MS, "late");
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

/** A reply may hold a secret, so it is never stored for a job: it is tried a few times from memory. */
export async function sendWithPatience(send: () => Promise<unknown>): Promise<void> {
  for (let tried = 1; ; tried++) {
    try {
      await send();
      return;
    } catch (error) {
      if (tried === TRIES || !failedAs(error, "wait", "unknown")) throw error;
      await sleep((error.retryAfterSeconds ?? tried) * 1000, undefined, { ref: false });
    }
  }
}
