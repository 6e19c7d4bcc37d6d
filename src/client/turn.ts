import { setTimeout as sleep } from "node:timers/promises";
import { isLoopgateError, LoopgateError, messageOf } from "../shared/errors.ts";
import { shorten } from "../shared/text.ts";
import type { Client } from "./client.ts";
import type { Input, NewNote, OpenTurn, Output, TurnReport } from "./types.ts";

export const DEFAULT_TTL_SECONDS = 300;

export interface TurnOptions extends Input<"turn.begin"> {
  signal?: AbortSignal;
}

export type TurnResult =
  | ({ ran: false } & Pick<Output<"turn.begin">, "decision" | "reason" | "next_check_seconds">)
  | ({ ran: true } & Output<"turn.finish">);

/**
 * One turn: begins it if the agent may run, renews the lease while `work` runs, and finishes with what `work` returns.
 * `signal` fires when the work must stop. If `work` throws or its report is refused, the turn ends as `continue`,
 * with the error as its handoff, and the error is thrown on.
 */
export async function withTurn(
  client: Client,
  work: (turn: OpenTurn & { signal: AbortSignal }) => Promise<TurnReport>,
  { signal, ...input }: TurnOptions = {},
): Promise<TurnResult> {
  const goal = input.goal ?? client.goal;
  if (!goal) throw new LoopgateError("invalid_input", "goal: name one here, in createClient or in LOOPGATE_GOAL.", 400);
  const ttl_seconds = input.ttl_seconds ?? DEFAULT_TTL_SECONDS;
  const { decision, reason, next_check_seconds, turn, lease, brief } = await client.call(
    "turn.begin",
    { ...input, goal, ttl_seconds },
    { signal },
  );
  if (!turn || !lease || !brief) return { ran: false, decision, reason, next_check_seconds };

  const open = { goal, turn, lease, brief };
  const kept = keepLease(client, open, ttl_seconds);
  let report: TurnReport | undefined;
  try {
    report = await work({ ...open, signal: signal ? AbortSignal.any([signal, kept.signal]) : kept.signal });
    return { ran: true, ...(await client.call("turn.finish", { ...report, goal, turn: turn.id })) };
  } catch (error) {
    const ids = { goal, turn: turn.id };
    const cost = { usd: report?.usd, tokens: report?.tokens };
    const handoff = { summary: `The turn failed: ${shorten(messageOf(error), 1000)}` };
    const evidence = isLoopgateError(error, "invalid_input", "too_large") ? undefined : report?.evidence;
    // If neither gets through, the lease ends by itself, and the first error is the one that matters.
    await client
      .call("turn.finish", { ...ids, ...cost, outcome: "continue", evidence, handoff })
      .catch(() => client.call("quota.spend-slot", { ...ids, ...cost }, { retries: 0 }))
      .catch(() => {});
    throw error;
  } finally {
    kept.stop();
  }
}

export interface KeptLease {
  /** Fires when work must stop. Its reason is a `LoopgateError`: `lease_lost`, `goal_paused`, `goal_closed` or `time_up`. */
  signal: AbortSignal;
  /** Has the same wait bring people's notes too, until `signal` fires. They stay unread. */
  watchNotes(watcher: NoteWatcher, signal: AbortSignal): void;
  /** Stops renewing. */
  stop(): void;
}

interface NoteWatcher {
  /** The seq of the newest note that it has. */
  newest(): number;
  /** Called as each wait ends, with notes or without. */
  onNotes(notes: readonly NewNote[]): void;
}

export interface LeaseListeners {
  /** Called once, when an outcome is first stated with the turn's token. */
  onClaim?(): void;
}

/** Many proxies cut a request at 60 seconds. */
const WAIT_SECONDS = 55;
/** The least time between two tries, so that a service which is down or stopping is not hammered. */
const RETRY_MS = 2000;
/** Work stops this long before the turn's last moment, to leave time for a handoff. */
const WIND_DOWN_MS = 5000;

const STOPPED = {
  goal_paused: "The goal is paused.",
  goal_closed: "The goal is closed.",
  lease_lost: "The turn has ended.",
};

/** A third of the way through. Long leases are renewed on a whole second, so that a service at rest wakes once for many. */
function renewalAfter(askedAt: number, ttlMs: number): number {
  const exact = askedAt + ttlMs / 3;
  return ttlMs < 60_000 ? exact : exact - (exact % 1000);
}

/** Renews a turn's lease, and watches for any reason to stop. A service that is down is no reason until the lease ends. */
export function keepLease(
  client: Client,
  { goal, turn, lease }: OpenTurn,
  ttlSeconds: number,
  listeners: LeaseListeners = {},
): KeptLease {
  const work = new AbortController();
  const keeping = new AbortController();
  const signal = AbortSignal.any([work.signal, keeping.signal]);
  const ttlMs = ttlSeconds * 1000;
  const halt = (code: string, message: string) => work.abort(new LoopgateError(code, message, 409));

  // Times are the service's. Its clock may differ from ours, which a new turn shows and a resumed one (`<id>-<fence>`) does not.
  const skew = /-\d+$/.test(turn.id) ? 0 : Date.now() - Date.parse(turn.began_at);
  let timer: NodeJS.Timeout | undefined;
  let [renewAt, endsAt] = [0, 0];
  function leased(expiresAt: string | null, askedAt: number): void {
    const leftMs = Date.parse(expiresAt ?? turn.began_at) + skew - askedAt;
    // A lease shorter than was asked for has met the goal's `max_turn_seconds`.
    const last = leftMs < ttlMs - 500;
    [renewAt, endsAt] = [renewalAfter(askedAt, ttlMs), askedAt + leftMs];
    clearTimeout(timer);
    if (signal.aborted) return;
    const endsInMs = endsAt - Date.now();
    timer = last
      ? setTimeout(halt, endsInMs - Math.min(WIND_DOWN_MS, endsInMs / 4), "time_up", "The turn's time is up.")
      : setTimeout(halt, endsInMs, "lease_lost", "The lease ended before it could be renewed.");
  }

  const retryMs = Math.min(RETRY_MS, ttlMs / 3);
  const sleepUntil = (time: number) => sleep(Math.max(0, time - Date.now()), true, { signal }).catch(() => false);

  function stopIfRefused(error: unknown): void {
    // Under a gate over the whole goal the lease cannot be renewed, but the answer may come before it ends.
    if (isLoopgateError(error) && !error.retryable && error.code !== "gate_open") work.abort(error);
  }

  async function keepRenewing(): Promise<void> {
    while (await sleepUntil(renewAt)) {
      const askedAt = Date.now();
      // If this try fails, the next ones come closer together as the end nears.
      renewAt = askedAt + Math.max(retryMs, (endsAt - askedAt) / 8);
      const once = {
        retries: 0,
        leaveNotes: true,
        signal: AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(Math.max(ttlMs / 3, 5000)))]),
      };
      await client
        .call("lease.renew", { goal, todo: turn.todo, fence: lease.fence, ttl_seconds: ttlSeconds }, once)
        .then((renewed) => leased(renewed.lease.expires_at, askedAt), stopIfRefused);
    }
    clearTimeout(timer);
  }

  let watcher: NoteWatcher | undefined;
  /** Cuts the present wait short, so that it is asked again for a new watcher. */
  let asking = new AbortController();

  async function keepWatching(): Promise<void> {
    let claimed = !listeners.onClaim;
    for (let askAt = 0; await sleepUntil(askAt); ) {
      askAt = Date.now() + retryMs;
      asking = new AbortController();
      const input = { goal, turn: turn.id, wait_seconds: WAIT_SECONDS, claimed, notes_after: watcher?.newest() };
      const standing = await client
        .call("turn.wait", input, { retries: 0, signal: AbortSignal.any([signal, asking.signal]) })
        .catch(stopIfRefused);
      if (asking.signal.aborted) askAt = 0;
      if (!standing || signal.aborted) continue;
      if (standing.claim && !claimed) {
        [claimed, askAt] = [true, 0];
        listeners.onClaim?.();
      }
      if (standing.stop) halt(standing.stop, STOPPED[standing.stop]);
      else watcher?.onNotes(standing.notes ?? []);
      if (standing.notes?.length) askAt = 0;
    }
  }

  leased(lease.expires_at, Date.now());
  void keepRenewing();
  void keepWatching();
  return {
    signal: work.signal,
    watchNotes(next, until) {
      if (until.aborted) return;
      watcher = next;
      until.addEventListener("abort", () => watcher === next && (watcher = undefined));
      asking.abort();
    },
    stop: () => keeping.abort(),
  };
}
