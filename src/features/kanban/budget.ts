/** One monthly budget covers every call to Lark. Boards give way as it runs low, so that gate cards never have to. */
import { secondsBetween } from "../../core/kernel/time.ts";
import { perRuntime, type Runtime } from "../../core/runtime/runtime.ts";
import { callsThisMonth, countCalls } from "./sql/usage.ts";

/** What Lark's free plan allows. */
const DEFAULT_BUDGET = 10_000;
/** Boards stop at this part of the budget. The rest is kept for cards and replies. */
const BOARDS_SHARE = 0.8;

export interface Allowance {
  budget: number;
  used: number;
  /** Boards may make no more calls this month. */
  spent: boolean;
  /** How long a board must rest for each call that it makes. */
  secondsPerCall: number;
}

export function allowance(budget: number, used: number, now: Date): Allowance {
  const [start, end] = [0, 1].map((ahead) => new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + ahead)));
  const secondsLeft = secondsBetween(now, end as Date);
  const share = Math.floor(budget * BOARDS_SHARE);
  if (used >= share) return { budget, used, spent: true, secondsPerCall: secondsLeft };

  // Past half of the share, the pace eases towards one that spreads the calls that are left over the days that are left.
  const monthGone = 1 - secondsLeft / secondsBetween(start as Date, end as Date);
  const pressure = used / share <= monthGone ? 0 : Math.max(0, (2 * used) / share - 1);
  return { budget, used, spent: false, secondsPerCall: (pressure * secondsLeft) / (share - used) };
}

/** Counts this process's calls into the total that all share. No call waits for that, and an outage loses no count. */
export const meterOf = perRuntime((runtime: Runtime) => {
  const { sql } = runtime.database;
  let unstored = 0;
  let storing = Promise.resolve();

  async function store(): Promise<void> {
    const calls = unstored;
    if (calls === 0) return;
    unstored = 0;
    await countCalls(sql, calls).catch(() => void (unstored += calls));
  }
  const flush = () => (storing = storing.then(store));

  return {
    flush,
    count() {
      unstored += 1;
      void flush();
    },
    async read(): Promise<Allowance> {
      await flush();
      const { used, now } = await callsThisMonth(sql);
      return allowance(runtime.settings.lark?.monthlyBudget ?? DEFAULT_BUDGET, used, now);
    },
  };
});
