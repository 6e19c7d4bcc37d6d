/**
 * Tells waiters, in this process and in others, that a goal has changed. A hint carries no state and may be lost,
 * so all waiters are woken when the connection returns, and one query now and then finds the goals that have changed.
 * They are also woken when the service stops.
 */

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Event, type EventType, isOneOf } from "../kernel/records.ts";
import type { Database } from "../store/database/open.ts";
import { goalsWithNews } from "../store/due.ts";
import type { Hint, Topic } from "../store/transaction.ts";

/** The events after which an agent that could not run may be able to. */
export const WORK_EVENTS: readonly EventType[] = [
  "goal.updated",
  "goal.revised",
  "goal.resumed",
  "member.set",
  "member.updated",
  "member.removed",
  "todo.added",
  "todo.edited",
  "todo.ready",
  "todo.reopened",
  "review.requested",
  "review.sent_back",
  "review.withdrawn",
  "turn.finished",
  "turn.charged",
  "lease.expired",
  "lease.revoked",
  "gate.answered",
  "gate.withdrawn",
  "gate.expired",
  "quota.returned",
  "monitor.due",
];

const KNOWN = new Set(WORK_EVENTS);

function makesWork(type: EventType): boolean {
  return KNOWN.has(type);
}

export interface Hints {
  /** Returns the way to stop watching. */
  watch(goal: string, topic: Topic, wake: () => void): () => void;
  publish(events: readonly Event[], more: readonly Hint[]): void;
  wakeAll(): void;
  /** Wakes the waiters of goals that have had news lately, in case a hint was lost. It runs by itself, too. */
  recheck(): Promise<void>;
}

const CHANNEL = "loopgate";
/** NOTIFY takes a lock that all goals share, so under load a process sends one per pause, not one per command. */
const PAUSE_MS = 50;
/** What only a display follows, such as a renewal or a turn's progress, waits this long to go with others of its kind. */
const MINOR_MS = 1000;
/** How long a lost hint can go unnoticed. */
const RECHECK_MS = 20_000;
/** An event is stamped when its transaction has the lock, which is some time before it commits. */
const LATELY_SECONDS = RECHECK_MS / 1000 + 10;
/** A key is under 140 bytes, and a payload must be under 8,000. */
const KEYS_PER_NOTIFY = 55;

const GATE_ENDS: readonly EventType[] = ["gate.answered", "gate.withdrawn", "gate.expired"];
/** Each of these names the turn's agent in its data. */
const TURN_EVENTS = ["turn.claimed", "turn.resumed", "turn.finished", "lease.expired", "lease.revoked"] as const;

function hintsOf(event: Event): Hint[] {
  const { goal, type, gate } = event;
  const topics: (Topic | false)[] = [
    "*",
    type !== "lease.renewed" && "news",
    (makesWork(type) || type === "goal.closed") && "work",
    (type === "goal.paused" || type === "goal.closed") && "halt",
    GATE_ENDS.includes(type) && `gate:${gate}`,
    isOneOf(event, TURN_EVENTS) && `agent:${event.data.agent}`,
  ];
  return topics.flatMap((topic) => (topic ? { goal, topic } : []));
}

export async function startHints(database: Database, stopping: AbortSignal): Promise<Hints> {
  const self = randomUUID();
  const watchers = new Map<string, Set<() => void>>();
  const unsent = new Set<string>();
  let sending = false;
  let minor: NodeJS.Timeout | undefined;

  function wake(keys: Iterable<string>): void {
    for (const key of keys) for (const watcher of watchers.get(key) ?? []) watcher();
  }

  async function send(): Promise<void> {
    clearTimeout(minor);
    minor = undefined;
    if (sending) return;
    sending = true;
    while (unsent.size > 0) {
      const keys = [...unsent].slice(0, KEYS_PER_NOTIFY);
      for (const key of keys) unsent.delete(key);
      await database.notify(CHANNEL, [self, ...keys].join("\n")).catch(() => unsent.clear());
      if (keys.length < KEYS_PER_NOTIFY) await sleep(PAUSE_MS);
    }
    sending = false;
  }

  function receive(payload: string): void {
    const [sender, ...keys] = payload.split("\n");
    if (sender !== self) wake(keys);
  }

  const wakeAll = () => wake([...watchers.keys()]);
  stopping.addEventListener("abort", wakeAll);
  const shared = database.mode === "postgres";

  async function recheck(): Promise<void> {
    const goalOf = (key: string) => key.slice(0, key.indexOf(" "));
    const watched = [...new Set([...watchers.keys()].map(goalOf))];
    if (watched.length === 0) return;
    const changed = new Set(await goalsWithNews(database.sql, watched, LATELY_SECONDS).catch(() => watched));
    wake([...watchers.keys()].filter((key) => changed.has(goalOf(key))));
  }

  if (shared) {
    await database.listen(CHANNEL, receive, wakeAll);
    const timer = setInterval(() => void recheck(), RECHECK_MS).unref();
    stopping.addEventListener("abort", () => clearInterval(timer));
  }

  return {
    wakeAll,
    recheck,
    watch(goal, topic, watcher) {
      const key = `${goal} ${topic}`;
      const others = watchers.get(key) ?? new Set();
      watchers.set(key, others.add(watcher));
      return () => {
        others.delete(watcher);
        if (others.size === 0 && watchers.get(key) === others) watchers.delete(key);
      };
    },
    publish(events, more) {
      const keys = new Set([...events.flatMap(hintsOf), ...more].map(({ goal, topic }) => `${goal} ${topic}`));
      wake(keys);
      if (!shared) return;
      for (const key of keys) unsent.add(key);
      if ([...keys].some((key) => !key.endsWith(" *"))) void send();
      else if (keys.size > 0) minor ??= setTimeout(() => void send(), MINOR_MS).unref();
    },
  };
}
