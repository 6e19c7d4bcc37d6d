import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "./client.ts";
import { isLoopgateError, LoopgateError } from "./errors.ts";
import type { OpenTurn } from "./types.ts";

export interface KeptLease {
  /** Fires when work must stop. Its reason is a `LoopgateError`: `lease_lost`, `goal_paused`, `goal_closed` or `time_up`. */
  signal: AbortSignal;
  /** Stops renewing. */
  stop(): void;
}

const LOOK_EVERY_MS = 2000;
/** Work stops this long before the turn's last moment, to leave time for a handoff. */
const WIND_DOWN_MS = 5000;

/** Renews a turn's lease, and watches for any reason to stop. A service that is down is no reason until the lease ends. */
export function keepLease(client: Client, { goal, turn, lease }: OpenTurn, ttlSeconds: number): KeptLease {
  const work = new AbortController();
  const keeping = new AbortController();
  const signal = AbortSignal.any([work.signal, keeping.signal]);
  const ttlMs = ttlSeconds * 1000;
  const halt = (code: string, message: string) => work.abort(new LoopgateError(code, message, 409));

  // Times are the service's. Its clock may differ from ours, which a new turn shows and a resumed one (`<id>-<fence>`) does not.
  const skew = /-\d+$/.test(turn.id) ? 0 : Date.now() - Date.parse(turn.began_at);
  let timer: NodeJS.Timeout | undefined;
  let renewAt = 0;
  function leased(expiresAt: string | null, askedAt: number): void {
    const leftMs = Date.parse(expiresAt ?? turn.began_at) + skew - askedAt;
    // A lease shorter than was asked for has met the goal's `max_turn_seconds`.
    const last = leftMs < ttlMs - 500;
    renewAt = askedAt + ttlMs / 3;
    clearTimeout(timer);
    if (signal.aborted) return;
    const endsInMs = askedAt + leftMs - Date.now();
    timer = last
      ? setTimeout(halt, endsInMs - Math.min(WIND_DOWN_MS, endsInMs / 4), "time_up", "The turn's time is up.")
      : setTimeout(halt, endsInMs, "lease_lost", "The lease ended before it could be renewed.");
  }

  async function look(): Promise<void> {
    const once = { retries: 0, signal: AbortSignal.any([signal, AbortSignal.timeout(Math.max(ttlMs / 3, 5000))]) };
    const askedAt = Date.now();
    if (askedAt >= renewAt) {
      const renewed = await client.call(
        "lease.renew",
        { goal, todo: turn.todo, fence: lease.fence, ttl_seconds: ttlSeconds },
        once,
      );
      return leased(renewed.lease.expires_at, askedAt);
    }
    // A read, because each renewal is an event in the goal's history.
    const { reason, turn: open } = await client.call("turn.get", { goal }, once);
    if (reason === "goal_paused" || reason === "goal_closed")
      return halt(reason, `The goal is ${reason.slice("goal_".length)}.`);
    if (open?.id !== turn.id) halt("lease_lost", "The turn has ended.");
  }

  async function watch(): Promise<void> {
    while (await sleep(Math.min(LOOK_EVERY_MS, ttlMs / 3), true, { signal }).catch(() => false)) {
      await look().catch((error: unknown) => {
        // Under a gate over the whole goal the lease cannot be renewed, but the answer may come before it ends.
        if (isLoopgateError(error) && !error.retryable && error.code !== "gate_open") work.abort(error);
      });
    }
    clearTimeout(timer);
  }

  leased(lease.expires_at, Date.now());
  void watch();
  return { signal: work.signal, stop: () => keeping.abort() };
}
