import { setTimeout as sleep } from "node:timers/promises";
import { isLoopgateError } from "../../client/errors.ts";
import type { Runner } from "./runner.ts";
import { takeTurn } from "./turn.ts";

const WAIT_SECONDS = 60;
const OWN_LEASE_PAUSE_MS = 3000;
const LONGEST_BACKOFF_MS = 60_000;

/** Takes turns until the goal is closed or the runner is stopped. Returns whether it took any. */
export async function runTurns(runner: Runner): Promise<boolean> {
  const { client, goal, signal, until } = runner;
  const pause = (ms: number) => sleep(Math.max(0, ms), undefined, { signal }).catch(() => {});
  let state = "";
  const announce = (line: string) => {
    if (line !== state) runner.log(line);
    state = line;
  };
  let [ran, failures, wait_seconds] = [false, 0, 0];

  while (!signal.aborted) {
    const input = { goal, wait_seconds, ttl_seconds: runner.ttlSeconds, resume: runner.resume && !ran };
    const begun = await client
      .call("turn.begin", input, {
        signal,
        retries: until === "once" ? 2 : Infinity,
        onRetry: (error) => announce(error.message),
      })
      .catch((error: unknown) => {
        if (signal.aborted || (isLoopgateError(error, "lease_held") && until !== "once")) return null;
        throw error;
      });
    if (!begun) {
      if (!signal.aborted)
        announce(
          "This agent has an open turn elsewhere. Waiting for it to end; after a crash, --resume takes it over.",
        );
      await pause(OWN_LEASE_PAUSE_MS);
      continue;
    }

    const { decision, reason, turn, lease, brief } = begun;
    if (!turn || !lease || !brief) {
      announce(`Not running: ${decision} (${reason}).`);
      if (decision === "stop" || until === "once" || (until === "idle" && reason === "nothing_to_do")) break;
      // The service holds the next call until there is work. Only work ends the wait, so `idle` looks more often.
      wait_seconds = until === "idle" ? 2 : WAIT_SECONDS;
      continue;
    }

    announce(`Turn ${turn.id}: ${brief.todo.title}`);
    const { resetAt, failed } = await takeTurn(runner, { goal, turn, lease, brief });
    [ran, failures, wait_seconds] = [true, failed ? failures + 1 : 0, 0];
    if (until === "once") break;
    if (resetAt)
      runner.log(`The provider's rate limit was reached. Sleeping until ${new Date(resetAt).toISOString()}.`);
    // A command that cannot work at all, such as one that is not signed in, must not spend the quota in seconds.
    await pause(resetAt ? resetAt - Date.now() : failures > 1 ? Math.min(LONGEST_BACKOFF_MS, 125 * 2 ** failures) : 0);
  }
  return ran;
}
