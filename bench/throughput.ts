/** Turns a second over HTTP, beside pgbench running the least SQL that a turn needs. */
import { execFile } from "node:child_process";
import { randomInt, randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { packagePath } from "../src/shared/package-root.ts";
import type { Connection } from "./connection.ts";
import { type Figure, median, spread } from "./figures.ts";
import { cpuMilliseconds } from "./processes.ts";
import { newDatabase, ROOMY, reportOf, type Servers, type Site, startSite } from "./site.ts";

const CLIENTS = 8;
const GOALS = Array.from({ length: 64 }, (_, n) => `goal-${n}`);
const ROUNDS = 5;
const SECONDS = 5;
/** V8 optimises a function only after thousands of calls, and until then a turn costs the service half as much again. */
const WARM_UP_SECONDS = 45;

async function seed(site: Site): Promise<Connection[]> {
  const admin = await site.admin();
  const todos = Array.from({ length: 100 }, (_, n) => ({
    title: `Todo ${n}`,
    key: `${n}`,
    depends_on: n % 4 === 3 ? ["0"] : [],
  }));
  for (const goal of GOALS) {
    await admin.call("goal.create", { id: goal, objective: "Go fast", ...ROOMY });
    const added = await admin.call("todo.add-many", { goal, todos });
    await admin.call("gate.ask", { goal, question: "Go on?", todo: added.todos[0]?.id });
  }
  const agents = [];
  for (let n = 0; n < CLIENTS; n++)
    agents.push(await site.as((await admin.call("agent.register", { id: `agent-${n}`, goals: GOALS })).token));
  return agents;
}

async function takeTurns(agents: Connection[], seconds: number): Promise<{ turns: number; rate: number }> {
  const start = performance.now();
  let turns = 0;
  async function work(agent: Connection): Promise<void> {
    for (; performance.now() - start < seconds * 1000; turns++) {
      const goal = `goal-${randomInt(GOALS.length)}`;
      const { turn } = await agent.call("turn.begin", { goal }, randomUUID());
      await agent.call("turn.finish", reportOf(goal, turn), randomUUID());
    }
  }
  await Promise.all(agents.map(work));
  return { turns, rate: (turns * 1000) / (performance.now() - start) };
}

async function pgbench(url: string, seconds: number): Promise<number> {
  const flags = ["--no-vacuum", "--protocol=prepared", `--client=${CLIENTS}`, `--time=${seconds}`];
  const { stdout } = await promisify(execFile)("pgbench", [
    ...flags,
    `--file=${packagePath("bench", "floor", "turn.sql")}`,
    url,
  ]);
  return Number(/tps = ([\d.]+)/.exec(stdout)?.[1]);
}

export async function throughput(servers: Servers): Promise<Figure[]> {
  const floor = await newDatabase(servers);
  await floor.sql.file(packagePath("bench", "floor", "schema.sql")).finally(() => floor.sql.end());
  const site = await startSite(servers);
  try {
    const agents = await seed(site);
    await takeTurns(agents, WARM_UP_SECONDS);
    await site.sql`analyze`;
    await pgbench(floor.url, 2);

    const backends = await site.sql<
      { pid: number }[]
    >`select pid from pg_stat_activity where datname = current_database()`;
    const parts = [[site.pid], backends.map(({ pid }) => pid), [process.pid]];
    const cpu = () => parts.map((pids) => pids.reduce((sum, pid) => sum + (cpuMilliseconds(pid) || 0), 0));
    const rounds: { ours: number; theirs: number; cpu: number[] }[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const theirs = await pgbench(floor.url, SECONDS);
      const before = cpu();
      const { turns, rate } = await takeTurns(agents, SECONDS);
      rounds.push({ ours: rate, theirs, cpu: cpu().map((after, part) => (after - (before[part] ?? 0)) / turns) });
    }
    const shares = rounds.map(({ ours, theirs }) => ours / theirs);
    const [service, database, load] = parts.map((_, part) =>
      median(rounds.map((round) => round.cpu[part] ?? 0)).toFixed(2),
    );
    return [
      {
        what: "Turns a second, against pgbench",
        measured: spread(
          rounds.map(({ ours }) => ours),
          "",
        ),
        against: spread(
          rounds.map(({ theirs }) => theirs),
          "",
        ),
        result: spread(shares, "×"),
        target: "at least 0.5×",
        met: median(shares) >= 0.5,
      },
      {
        what: "Processor time in one turn",
        measured: `service ${service} ms, Postgres ${database} ms, load generator ${load} ms`,
        against: "",
        result: "",
        target: "",
        met: null,
      },
    ];
  } finally {
    await site.stop();
  }
}
