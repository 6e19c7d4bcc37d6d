import { Refusal } from "../core/kernel/refusal.ts";

const BURST_SECONDS = 10;

/** A token bucket per caller, in this process. Returns a check that throws once a caller's bucket is empty. */
export function rateLimiter(perSecond: number): (caller: string) => void {
  const capacity = perSecond * BURST_SECONDS;
  const buckets = new Map<string, { left: number; at: number }>();

  return (caller) => {
    if (perSecond === 0) return;
    const at = performance.now() / 1000;
    const last = buckets.get(caller) ?? { left: capacity, at };
    const left = Math.min(capacity, last.left + (at - last.at) * perSecond);
    if (left < 1) {
      throw new Refusal(
        "rate_limited",
        `More than ${perSecond} calls a second. Slow down, and use wait_seconds instead of polling.`,
      );
    }
    buckets.set(caller, { left: left - 1, at });
  };
}
