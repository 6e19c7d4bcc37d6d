/** Follows a host's events through one turn: what it spends and does, and whether it must be stopped. */
import type { OpenTurn } from "../../client/types.ts";
import type { HostEvent, ProviderFailure, Usage } from "../hosts/host.ts";
import type { Cost, Price, Work } from "./runner.ts";
import { quotable } from "./secrets.ts";
import { readTurn } from "./service.ts";

export const DEFAULT_IDLE_SECONDS = 900;
export const NO_COST: Cost = { usd: 0, tokens: 0 };
const PROGRESS_EVERY_MS = 2000;
const MOST_DENIALS = 10;

export interface Meter {
  /** Fires when the agent must be stopped. Its reason is a sentence for the handoff. */
  signal: AbortSignal;
  seen: { usage: Usage | null; message: string; denied: string[]; failure: ProviderFailure | null };
  see(event: HostEvent): void;
  stop(why: string): void;
  /** Starts the idle limit, if it is not running already. */
  limitIdle(seconds: number): void;
  /** A wait for a person or a check is neither idleness nor working time. */
  during<Result>(activity: string, wait: () => Promise<Result>): Promise<Result>;
  /** Empty where nothing was measured: a guess would be recorded as a fact. */
  cost(): Cost;
  close(): void;
}

export function costOf({ input, cached, output, usd }: Usage, price: Price | null): Cost {
  const tokens = Math.round(input + cached + output);
  const priced = price && (input * price.input + cached * price.cached + output * price.output) / 1e6;
  return { tokens, usd: usd ?? priced ?? (tokens === 0 ? 0 : undefined) };
}

/** What a turn that was resumed has reported already. A figure that is only the turn's hold is no report. */
function spentBefore({ turn, brief: { allowance } }: OpenTurn) {
  return { usd: turn.usd === allowance.usd ? 0 : turn.usd, tokens: turn.tokens === allowance.tokens ? 0 : turn.tokens };
}

/** A host takes no budget of 0, and the meter stops a turn that has nothing left at its first call. */
export function dollarsLeft(open: OpenTurn): number | null {
  const { usd } = open.brief.allowance;
  return usd === null ? null : Math.max(Number((usd - spentBefore(open).usd).toFixed(6)), 0.000001);
}

export function inWords(seconds: number): string {
  const [count, unit] = seconds % 60 === 0 ? [seconds / 60, "minute"] : [seconds, "second"];
  return `${count} ${unit}${count === 1 ? "" : "s"}`;
}

const dollars = (usd: number) => `$${usd.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 4 })}`;

export function startMeter(work: Work, timeLimitSeconds: number | null): Meter {
  const { runner, open, env } = work;
  const { allowance } = open.brief;
  const stopping = new AbortController();
  const stop = (why: string) => stopping.abort(new Error(why));
  const seen: Meter["seen"] = { usage: null, message: "", denied: [], failure: null };
  const progress = progressReporter(work, cost);
  let [waits, workedSeconds, quietSeconds] = [0, 0, 0];
  let idleSeconds: number | null = null;

  function cost(): Cost {
    if (!seen.usage) return {};
    const [{ usd, tokens }, before] = [costOf(seen.usage, runner.price), spentBefore(open)];
    return {
      usd: usd == null ? undefined : Number((usd + before.usd).toFixed(9)),
      tokens: (tokens ?? 0) + before.tokens,
      ...(runner.host?.driver.meters === "nothing" && { estimated: true }),
    };
  }

  function holdToAllowance(hostSaysSo = false): void {
    const { usd, tokens } = cost();
    const overspent = (spent: string, allowed: string) =>
      stop(`The agent was stopped at its budget: it had spent ${spent}, and this turn's allowance is ${allowed}.`);
    if (allowance.usd !== null && (hostSaysSo || (usd ?? 0) >= allowance.usd))
      overspent(dollars(usd ?? allowance.usd), dollars(allowance.usd));
    else if (allowance.tokens !== null && (tokens ?? 0) >= allowance.tokens)
      overspent(`${tokens} tokens`, `${allowance.tokens} tokens`);
  }

  /** A script may be waiting for a person in `gate ask --wait`, which only the service knows. */
  async function stopIfIdle(seconds: number): Promise<void> {
    quietSeconds = 0;
    if (!runner.host && (await readTurn(work).catch(() => null))?.gated) return;
    stop(`The agent was stopped because it showed no sign of life for ${inWords(seconds)}.`);
  }

  // Ticks are counted, not the clock read, so that a laptop's sleep does not pass for silence.
  const clock = setInterval(() => {
    if (waits > 0) return;
    if (idleSeconds !== null && ++quietSeconds > idleSeconds) void stopIfIdle(idleSeconds);
    if (timeLimitSeconds !== null && ++workedSeconds >= timeLimitSeconds)
      stop(`The agent was stopped at this runner's time limit of ${inWords(timeLimitSeconds)}.`);
  }, 1000);

  return {
    signal: AbortSignal.any([work.signal, stopping.signal]),
    seen,
    stop,
    cost,
    see(event) {
      quietSeconds = 0;
      work.transcript.see(event);
      if (event.type === "activity" && event.text) progress.report(event.text);
      if (event.type === "message" && event.text.trim()) seen.message = event.text;
      if (event.type === "provider") seen.failure = event.failure;
      if (event.type === "result" && event.overBudget) holdToAllowance(true);
      // A request that is cut short by the turn's end was refused by nobody.
      if (event.type === "denied" && !stopping.signal.aborted && !work.signal.aborted) {
        const what = quotable(event.what, env, 120, "start");
        if (!seen.denied.includes(what) && seen.denied.length < MOST_DENIALS) seen.denied.push(what);
      }
      if (event.type === "usage") {
        seen.usage = event.usage;
        progress.report();
        holdToAllowance();
      }
    },
    limitIdle(seconds) {
      idleSeconds ??= seconds;
    },
    async during(activity, wait) {
      waits += 1;
      work.transcript.step(activity);
      progress.report(activity);
      try {
        return await wait();
      } finally {
        waits -= 1;
        quietSeconds = 0;
        if (waits === 0 && !stopping.signal.aborted) progress.report("Working");
      }
    },
    close() {
      clearInterval(clock);
      progress.close();
    },
  };
}

/** Tells the service what the agent is doing and has spent: at once, and then at most every two seconds. */
function progressReporter({ runner, open: { goal, turn }, env }: Work, cost: () => Cost) {
  let activity = "Working";
  let pending = false;
  let resting: NodeJS.Timeout | undefined;
  let closed = false;

  function send(): void {
    pending = false;
    // The next report, or the turn's end, makes up for one that is lost.
    runner.client.call("turn.progress", { goal, turn: turn.id, activity, ...cost() }, { retries: 0 }).catch(() => {});
    resting = setTimeout(() => {
      resting = undefined;
      if (pending) send();
    }, PROGRESS_EVERY_MS);
  }

  return {
    report(text?: string) {
      if (closed) return;
      if (text) activity = quotable(text.replace(/\s+/g, " "), env, 200, "start") || activity;
      if (text && text !== "Working" && runner.host) runner.log(activity);
      if (resting) pending = true;
      else send();
    },
    close() {
      closed = true;
      clearTimeout(resting);
    },
  };
}
