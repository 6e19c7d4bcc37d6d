/** A waiter holds a timer and a callback, and no database connection. */
import type { Topic } from "../store/transaction.ts";
import { perRuntime, type Runtime } from "./runtime.ts";

export interface Poll<State> {
  goal: string;
  topics: readonly Topic[];
  seconds: number | null | undefined;
  signal: AbortSignal;
  first: () => Promise<State>;
  /** For later reads, if they differ from the first. */
  again?: () => Promise<State>;
  /** Waiters that compete for one thing take turns, so that a hint does not send them all to the database at once. */
  oneAtATime?: boolean;
  /** The state counts no seconds down, so if the goal has had no news, the wait can end with the one that it has. */
  keepsOverTime?: boolean;
  /** Null if this state ends the wait; else the seconds until the clock alone could change it. */
  retryIn(state: State): number | null;
}

const LONG_SECONDS = 30;

const queues = perRuntime(() => new Map<string, Promise<unknown>>());

function afterOthers<State>(runtime: Runtime, goal: string, read: () => Promise<State>): Promise<State> {
  const tails = queues(runtime);
  const result = (tails.get(goal) ?? Promise.resolve()).then(read);
  const tail: Promise<unknown> = result.catch(() => {}).then(() => tails.get(goal) === tail && tails.delete(goal));
  tails.set(goal, tail);
  return result;
}

/** Long waits end together, on a whole second. Waking a process that is at rest costs more than answering a call does. */
function deadlineOf(seconds: number): number {
  const exact = performance.now() + seconds * 1000;
  return seconds < LONG_SECONDS ? exact : exact - (exact % 1000);
}

/** Returns the state that ends the wait or, when time is up or the service is stopping, the current one. */
export async function longPoll<State>(runtime: Runtime, poll: Poll<State>): Promise<State> {
  if (!poll.seconds) return poll.first();
  const deadline = deadlineOf(poll.seconds);
  const over = () => poll.signal.aborted || runtime.stopping.aborted;
  let woken = false;
  let resume = () => {};
  const wake = () => {
    woken = true;
    resume();
  };

  // It subscribes before it reads, or a change between the two would be missed.
  // Any wait must notice at once that its own token has stopped working.
  const watches = [...poll.topics, "tokens" as const].map((topic) => runtime.hints.watch(poll.goal, topic, wake));
  let changed = !poll.keepsOverTime;
  if (poll.keepsOverTime) watches.push(runtime.hints.watch(poll.goal, "news", () => (changed = true)));
  poll.signal.addEventListener("abort", wake);
  try {
    let state = await poll.first();
    const again = async () => {
      woken = false;
      return over() ? state : (poll.again ?? poll.first)();
    };
    for (;;) {
      const retry = poll.retryIn(state);
      const left = deadline - performance.now();
      if (retry === null || left <= 0 || over()) return state;
      if (!woken) {
        const timer = setTimeout(() => resume(), Math.ceil(Math.min(left, retry * 1000)) + 1);
        await new Promise<void>((resolve) => (resume = resolve));
        clearTimeout(timer);
        if (!woken && !changed && left < retry * 1000) return state;
      }
      state = await (poll.oneAtATime ? afterOthers(runtime, poll.goal, again) : again());
    }
  } finally {
    for (const unwatch of watches) unwatch();
    poll.signal.removeEventListener("abort", wake);
  }
}
