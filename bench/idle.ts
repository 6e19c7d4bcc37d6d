/** What 500 running turns cost the service while nothing happens. Each is kept by the runner's own code. */
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Work } from "../src/agent/runner/runner.ts";
import { startSteering } from "../src/agent/runner/steering.ts";
import { createClient } from "../src/client/client.ts";
import { DEFAULT_TTL_SECONDS, keepLease } from "../src/client/turn.ts";
import type { Figure } from "./figures.ts";
import { cpuMilliseconds } from "./processes.ts";
import { ROOMY, type Servers, startSite } from "./site.ts";

const GOALS = 100;
const TURNS_PER_GOAL = 5;
/** The time between two renewals, so that each lease is renewed once. The turns begin evenly over half of it. */
const WATCH_SECONDS = DEFAULT_TTL_SECONDS / 3;
const TARGET_PERCENT = 5;

export async function idle(servers: Servers): Promise<Figure[]> {
  const site = await startSite(servers);
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const leases = [];
  async function percentOfCore(seconds: number): Promise<number> {
    const before = cpuMilliseconds(site.pid);
    await sleep(seconds * 1000);
    return (cpuMilliseconds(site.pid) - before) / seconds / 10;
  }
  try {
    const admin = await site.admin();
    const agents = [];
    for (let n = 0; n < GOALS; n++) {
      const goal = `goal-${n}`;
      await admin.call("goal.create", { id: goal, objective: "Rest cheaply", ...ROOMY });
      for (let seat = 0; seat < TURNS_PER_GOAL; seat++) {
        await admin.call("todo.add", { goal, title: `Todo ${seat}` });
        const { token } = await admin.call("agent.register", { id: `agent-${n}-${seat}`, goals: [goal] });
        agents.push({ goal, client: createClient({ url: site.url, token: token ?? "" }) });
      }
    }
    await sleep(10_000);
    const empty = await percentOfCore(20);

    for (const { goal, client } of agents) {
      const { turn, lease, brief } = await client.call("turn.begin", { goal, ttl_seconds: DEFAULT_TTL_SECONDS });
      if (!turn || !lease || !brief) throw new Error(`No turn opened in ${goal}.`);
      const open = { goal, turn, lease, brief };
      await client.call("turn.supervise", { goal, turn: turn.id });
      const kept = keepLease(client, open, DEFAULT_TTL_SECONDS, { onClaim() {} });
      leases.push(kept);
      startSteering({ runner: { client }, open } as Work, kept, ending.signal);
      await sleep((WATCH_SECONDS * 1000) / 2 / agents.length);
    }
    await sleep((WATCH_SECONDS * 1000) / 2);
    const busy = await percentOfCore(WATCH_SECONDS);
    if (leases.some(({ signal }) => signal.aborted)) throw new Error("A turn lost its lease.");
    return [
      {
        what: `${agents.length} running turns in which nothing happens: the service's share of a core`,
        measured: `${busy.toFixed(1)}%`,
        against: `${empty.toFixed(1)}% with no turn`,
        result: `${(busy / 100).toFixed(3)}× a core`,
        target: `under ${TARGET_PERCENT}%`,
        met: busy < TARGET_PERCENT,
      },
    ];
  } finally {
    ending.abort();
    for (const lease of leases) lease.stop();
    await site.stop();
  }
}
