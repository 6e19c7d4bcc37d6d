/** The same calls in a goal of 50 todos and in one of 5,000, where nearly all of them stand in the way. */
import type { InputOf } from "../src/server/registry.ts";
import { type Figure, longestWait, neverStalls, timed, withinRatio } from "./figures.ts";
import { ROOMY, reportOf, type Servers, type Site, startSite } from "./site.ts";

type NewTodo = Partial<InputOf<"todo.add-many">["todos"][number]>;

const SIZES = [5_000, 50] as const;
const FREE = 20;
const WARM_UP = 50;
const SAMPLES = 200;
const FINISHES = 15;

const OBSTACLES: Record<string, (n: number) => NewTodo> = {
  "behind a peer's write scope": (n) => ({ write_scope: [n % 2 ? "src/**" : `src/part-${n}/**`] }),
  "that need a missing capability": () => ({ capabilities: ["gpu"] }),
  "that are not due": () => ({ not_before: "2999-01-01T00:00:00Z" }),
};

/** A goal whose first todo has the write scope `src`, and the agents that may work on it. */
async function seed(site: Site, goal: string, size: number, make: (n: number, first: string) => NewTodo) {
  const admin = await site.admin();
  await admin.call("goal.create", { id: goal, objective: "Stay fast", ...ROOMY });
  const first = (await admin.call("todo.add", { goal, title: "First", write_scope: ["src/**"] })).todo.id;
  const all = Array.from({ length: size }, (_, n) => ({ ...make(n, first), title: `Todo ${n}` }));
  for (let from = 0; from < size; from += 100)
    await admin.call("todo.add-many", { goal, todos: all.slice(from, from + 100) });
  const agent = async (id: string) =>
    site.as((await admin.call("agent.register", { id: `${goal}-${id}`, goals: [goal] })).token);
  return { goal, first, admin, builder: await agent("builder"), peer: await agent("peer") };
}

async function searches(site: Site, name: string, make: (n: number) => NewTodo): Promise<Figure[]> {
  const goals = [];
  for (const size of SIZES) {
    const { goal, first, admin, builder, peer } = await seed(site, `${name.replaceAll(/\W/g, "")}-${size}`, size, make);
    await peer.call("todo.claim", { goal, todo: first });
    await admin.call("todo.add-many", {
      goal,
      todos: Array.from({ length: FREE }, (_, n) => ({ title: `Free ${n}` })),
    });
    goals.push({ goal, builder, asks: [] as number[], begins: [] as number[] });
  }
  await site.sql`analyze`;
  for (let sample = -WARM_UP; sample < SAMPLES; sample++) {
    for (const { goal, builder, asks, begins } of goals) {
      await timed(sample < 0 ? [] : asks, () => builder.call("quota.should-run", { goal }));
      const { turn } = await timed(sample < 0 ? [] : begins, () => builder.call("turn.begin", { goal }));
      await builder.call("turn.finish", reportOf(goal, turn));
    }
  }
  const [large, small] = goals;
  return [
    withinRatio(`\`quota.should-run\`, 5,000 todos ${name} against 50`, large?.asks, small?.asks),
    withinRatio(`\`turn.begin\`, 5,000 todos ${name} against 50`, large?.begins, small?.begins),
  ];
}

async function dependents(site: Site): Promise<Figure[]> {
  const goals = [];
  for (const size of SIZES) {
    const seeded = await seed(site, `awaited-${size}`, size - 1, (_n, first) => ({ depends_on: [first] }));
    goals.push({ ...seeded, finishes: [] as number[] });
  }
  const other = await seed(site, "bystander", 1, () => ({}));
  await site.sql`analyze`;
  const released = async () => {
    while ((await site.sql`select pg_sleep(0.05) from projection where kind = 'dependents'`).length > 0);
  };
  let longest = 0;
  for (let sample = -1; sample < FINISHES; sample++) {
    for (const { goal, first, admin, builder, finishes } of goals) {
      // Each sample leaves two dead versions of every dependent, which a goal that finishes the todo once does not have.
      await site.sql`vacuum todo`;
      const { turn } = await builder.call("turn.begin", { goal });
      await timed(sample < 0 ? [] : finishes, () =>
        builder.call("turn.finish", { ...reportOf(goal, turn), outcome: "done" }),
      );
      const reopen = () => released().then(() => admin.call("todo.reopen", { goal, todo: first }));
      longest = Math.max(
        longest,
        await longestWait(() => other.builder.call("quota.should-run", { goal: other.goal }), reopen),
      );
    }
  }
  const most = Array.from({ length: 1000 }, (_, n) => ({ title: `Todo ${n}` }));
  const addMost = () => other.admin.call("todo.add-many", { goal: "awaited-50", todos: most });
  const adding = await longestWait(() => other.builder.call("quota.should-run", { goal: other.goal }), addMost);
  return [
    neverStalls("The slowest call on another goal, while 1,000 todos are added at once", adding),
    withinRatio("Finishing a todo, 5,000 dependents against 50", goals[0]?.finishes, goals[1]?.finishes),
    neverStalls("The slowest call on another goal, while 5,000 dependents are freed and held again", longest),
  ];
}

export async function size(servers: Servers): Promise<Figure[]> {
  const site = await startSite(servers);
  try {
    const figures = [];
    for (const [name, make] of Object.entries(OBSTACLES)) figures.push(...(await searches(site, name, make)));
    return [...figures, ...(await dependents(site))];
  } finally {
    await site.stop();
  }
}
