/** What it costs to have 2,000 agents waiting: half for work, and half for an answer. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Connection } from "./connection.ts";
import type { Figure } from "./figures.ts";
import { residentMegabytes } from "./processes.ts";
import { type Servers, type Site, startSite } from "./site.ts";

const GOALS = 100;
const AGENTS_PER_GOAL = 20;
/** Long enough to take in each waiter's periodic second look. */
const WATCH_SECONDS = 25;

async function connections(site: Site): Promise<number> {
  const [row] = await site.sql<[{ open: number }]>`
    select count(*)::int as open
    from pg_stat_activity where datname = current_database() and application_name = 'loopgate'`;
  return row.open;
}

export async function waiters(servers: Servers): Promise<Figure[]> {
  const site = await startSite(servers);
  try {
    const admin = await site.admin();
    const owner = (await admin.call("person.add", { id: "owner" })).token;
    const gates: { goal: string; gate: string }[] = [];
    const agents: { goal: string; gate: string; agent: Connection }[] = [];
    for (let n = 0; n < GOALS; n++) {
      const goal = `goal-${n}`;
      await admin.call("goal.create", { id: goal, objective: "Wait cheaply", owners: ["owner"] });
      const gate = (await admin.call("gate.ask", { goal, question: "Go on?" })).gate.id;
      gates.push({ goal, gate });
      for (let seat = 0; seat < AGENTS_PER_GOAL; seat++) {
        const { token } = await admin.call("agent.register", { id: `agent-${n}-${seat}`, goals: [goal] });
        agents.push({ goal, gate, agent: await site.as(token) });
      }
    }
    // The pool opens its connections on demand, so the figure to compare with is that of a busy service with no waiter.
    await Promise.all(agents.map(({ goal, agent }) => agent.call("quota.should-run", { goal })));
    const before = await connections(site);

    let released = 0;
    const replies = agents.map(async ({ goal, gate, agent }, n) => {
      await (n % 2
        ? agent.call("gate.get", { goal, gate, wait_seconds: 60 })
        : agent.call("turn.begin", { goal, wait_seconds: 60 }));
      released++;
    });
    let [most, megabytes] = [0, 0];
    for (let second = 0; second < WATCH_SECONDS; second++) {
      await sleep(1000);
      most = Math.max(most, await connections(site));
      megabytes = Math.max(megabytes, residentMegabytes(site.pid));
    }
    if (released > 0) throw new Error(`${released} agents did not wait.`);
    const person = await site.as(owner);
    for (const { goal, gate } of gates) {
      await person.call("gate.answer", { goal, gate, option: "approve" });
      await person.call("goal.close", { goal });
    }
    await Promise.all(replies);

    const what = `${agents.length.toLocaleString("en")} agents waiting`;
    return [
      {
        what: `${what}: database connections`,
        measured: `${most}`,
        against: `${before} with none`,
        result: `${most - before} more`,
        target: "none more",
        met: most <= before,
      },
      {
        what: `${what}: the service's peak resident memory`,
        measured: `${megabytes.toFixed(0)} MB`,
        against: "",
        result: "",
        target: "under 300 MB",
        met: megabytes < 300,
      },
    ];
  } finally {
    await site.stop();
  }
}
