/** What a turn asks of Postgres, counted and not timed, and that the short cuts for large goals change no answer. */
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { POOL } from "../../src/core/store/database/limits.ts";
import { andThen } from "../../src/core/store/facts/load.ts";
import { nextTodo } from "../../src/core/store/facts/next-todo.ts";
import { BATCH } from "../../src/core/store/facts/todos.ts";
import { serviceStore } from "../../src/core/store/store.ts";
import { factsFor } from "../core/kernel/facts.ts";
import { blankRows } from "../core/kernel/memory-store.ts";
import { freshDatabase, hasPostgres } from "../support/database.ts";
import { startRelay } from "../support/relay.ts";
import { startTestService } from "../support/service.ts";
import { proof, refusal, takeTurn } from "../support/story.ts";

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

async function addAll(owner, todos) {
  const ids = [];
  for (let from = 0; from < todos.length; from += 100) {
    const some = todos.slice(from, from + 100).map((todo) => ({ title: "Work", ...todo }));
    ids.push(...(await owner("todo.add-many", { todos: some })).todos.map(({ id }) => id));
  }
  return ids;
}

describe.skipIf(!hasPostgres)("on Postgres", () => {
  let database, relay, world, sql;
  beforeAll(async () => {
    database = await freshDatabase("postgres");
    relay = await startRelay(database.env.DATABASE_URL);
    world = await startTestService({ env: { DATABASE_URL: relay.url } });
    ({ sql } = world.service.database);
  });
  afterAll(async () => {
    await world.stop();
    relay.close();
    await database.drop();
  });

  /** Each round trip ends with a Sync. The hint to other processes follows the reply, and is shared between calls. */
  async function roundTrips(work) {
    relay.sent.length = 0;
    await work();
    const calls = relay.sent.filter((bytes) => !/loopgate.{4}[\da-f-]{36}\n/s.test(bytes));
    return calls.join("").split("S\0\0\0\x04").length - 1;
  }

  test.each(["continue", "done"])(
    "a turn that ends as %s takes four round trips, even after a long pause",
    async (outcome) => {
      const { owner, agent } = await world.newGoal();
      await addAll(
        owner,
        times(5, () => ({})),
      );
      const builder = await agent();
      async function oneTurn(key) {
        const { turn, brief } = await builder("turn.begin", {}, { key: `begin ${key}` });
        const evidence = [{ summary: `Green in ${key}`, ref: "main", revision: "a1" }];
        await builder(
          "turn.finish",
          { turn: turn.id, outcome, evidence, handoff: { summary: key }, usd: 0.1 },
          { key },
        );
        return brief;
      }
      const lastSeen = async () =>
        (await owner("member.list")).members.find(({ id }) => id === builder.id).last_seen_at;
      // The driver asks once what each new statement takes.
      for (const key of ["first", "second"]) {
        await oneTurn(key);
        await world.shift(600);
      }
      const before = await lastSeen();
      let brief;
      expect(await roundTrips(async () => (brief = await oneTurn("third")))).toBe(4);
      expect(brief.handoff?.summary).toBe(outcome === "continue" ? "second" : undefined);
      expect(Date.parse(await lastSeen()) - Date.parse(before)).toBeGreaterThan(599_000);
    },
  );

  test("no statement of a turn is planned for its own call", async () => {
    const { agent, addTodo } = await world.newGoal({ repair_after_turns: 100, ask_after_turns: 100 });
    const [builder] = [await agent(), await addTodo()];
    await builder("quota.should-run");
    async function plans() {
      const connections = await Promise.all(times(POOL.commands, () => sql.reserve()));
      const count =
        "select sum(custom_plans) as custom, sum(generic_plans) as kept from pg_prepared_statements where statement !~ 'pg_notify'";
      const rows = (await Promise.all(connections.map((one) => one.unsafe(count).finally(() => one.release())))).flat();
      return ["custom", "kept"].map((name) => rows.reduce((sum, row) => sum + Number(row[name]), 0));
    }
    const before = await plans();
    for (let n = 0; n < 5; n++) await (await takeTurn(builder)).finish("continue", { evidence: [{ summary: `${n}` }] });
    const after = await plans();
    expect(after[0]).toBe(before[0]);
    expect(after[1]).toBeGreaterThan(before[1] + 100);
  });

  test("a token that this process knows stops the moment it is revoked, whatever it asks", async () => {
    const { agent, addTodo, admin, goal } = await world.newGoal();
    await addTodo();
    const asks = [
      (builder) => builder("turn.begin"),
      (builder) => builder("note.add", { text: "Hello" }, { key: "said" }),
      (builder) => builder("turn.begin", { colour: "blue" }),
      (builder) => builder("turn.begin", { goal: `${goal}-other` }),
      (builder) => builder("goal.list"),
    ];
    for (const ask of asks) {
      const builder = await agent();
      await builder("note.add", { text: "Hello" }, { key: "said" });
      await admin("token.revoke", { agent: builder.id });
      expect(await refusal(ask(builder))).toBe("unauthenticated");
      expect(world.service.presume(builder.token)).toBeUndefined();
    }
  });

  test("calls that wait for one goal's lock leave connections for the other goals", async () => {
    const [busy, other] = [await world.newGoal(), await world.newGoal()];
    const waiting = async () =>
      (await sql`select from pg_stat_activity where wait_event_type = 'Lock' and datname = current_database()`).length;
    const { calls } = await sql.begin(async (holder) => {
      await holder`select from goal where id = ${busy.goal} for update`;
      const calls = Promise.all(times(3 * POOL.commands, () => busy.addTodo()));
      await expect.poll(waiting).toBeGreaterThan(1);
      for (let n = 0; n < 5; n++) await other.addTodo();
      expect(await waiting()).toBe(2);
      return { calls };
    });
    expect(new Set(await calls).size).toBe(3 * POOL.commands);
  });

  test("a quiet turn's wait reads once, and a change whose hint was lost still ends it", async () => {
    const { goal, agent, addTodo } = await world.newGoal();
    const [builder] = [await agent(), await addTodo()];
    const turn = (await builder("turn.begin", { ttl_seconds: 600 })).turn.id;
    const wait = (wait_seconds) => builder("turn.wait", { turn, wait_seconds });
    await wait(0);
    expect(await roundTrips(() => wait(1))).toBe(await roundTrips(() => wait(0)));

    const gated = wait(2);
    await builder("gate.ask", { question: "Go on?" });
    expect((await gated).gated).toBe(true);

    await world.shift(120);
    await wait(0);
    relay.sent.length = 0;
    const waiting = wait(60);
    await expect.poll(() => relay.sent.join("")).toContain(turn);
    await wait(0);
    await world.service.hints.recheck();
    await sql`
      with paused as (
        update goal set status = 'paused', updated_at = loopgate_now(), event_seq = event_seq + 2 where id = ${goal} returning *)
      insert into event (goal, seq, at, type, actor, actor_kind, data)
      select id, event_seq - back, updated_at, type, 'admin', 'admin', '{}'
      from paused, (values (1, 'goal.paused'), (0, 'lease.renewed')) missed(back, type)`;
    await world.service.hints.recheck();
    expect((await waiting).stop).toBe("goal_paused");
  });

  test.each([null, { slots: 5 }])(
    "with the agent's quota %o, a wait is one round trip, and a renewal two",
    async (quota) => {
      const { owner, agent, addTodo } = await world.newGoal();
      const [builder] = [await agent(), await addTodo()];
      if (quota) await owner("member.set", { agent: builder.id, role: "member", quota });
      const { turn, held } = await takeTurn(builder);
      const least = async (call) => Math.min(await roundTrips(call), await roundTrips(call), await roundTrips(call));
      expect(await least(() => builder("lease.renew", held))).toBe(2);
      expect(await least(() => builder("turn.wait", { turn: turn.id }))).toBe(1);
    },
  );

  test("a read of one round trip runs inside its transaction, and fails if it needs a second", async () => {
    const { goal } = await world.newGoal();
    const read = (load) => serviceStore(world.service).readGoal(goal, Object.assign(load, { isOneTrip: true }));
    const isolation = async ({ sql }) => (await sql`select current_setting('transaction_isolation') as next`)[0];
    expect((await read(isolation)).facts.next).toBe("repeatable read");
    await expect(read(andThen(isolation, () => isolation))).rejects.toThrow("needed another");
    const open = sql`select from pg_stat_activity where datname = current_database() and state like 'idle in%'`;
    expect(await open).toHaveLength(0);
  });

  test("a renewal does not make the goal's waiters read again", async () => {
    const { agent, addTodo } = await world.newGoal();
    const [builder] = [await agent(), await addTodo()];
    const { turn, held } = await takeTurn(builder, { ttl_seconds: 600 });
    const wait = (wait_seconds) => builder("turn.wait", { turn: turn.id, wait_seconds });
    const reads = () => relay.sent.join("").split(turn.id).length - 1;
    await world.shift(120);
    await wait(0);
    await builder("lease.renew", held);

    relay.sent.length = 0;
    const waiting = wait(2);
    await expect.poll(reads).toBeGreaterThan(0);
    await builder("lease.renew", held);
    const before = reads();
    await world.service.hints.recheck();
    expect((await waiting).open).toBe(true);
    expect(reads()).toBe(before);
  });

  /** The search, and how many rows of todos it fetched. */
  async function search(goal, id) {
    const connection = await sql.reserve();
    const fetched = async () =>
      (
        await connection`select idx_tup_fetch + seq_tup_read as n from pg_stat_xact_user_tables where relname = 'todo'`
      )[0].n;
    try {
      await connection`begin`;
      await connection.unsafe(world.service.database.transactionSettings);
      const before = await fetched();
      const found = await nextTodo({ sql: connection, goal, actor: { kind: "agent", id } });
      return { ...found, rows: (await fetched()) - before };
    } finally {
      await connection`rollback`;
      connection.release();
    }
  }

  test.each([
    ["share a peer's write scope", () => ({ write_scope: ["src/api/**"] })],
    ["lie under it", (n) => ({ write_scope: [`src/api/${n}/index.ts`] })],
    ["contain it", () => ({ write_scope: ["src"] })],
    ["need a missing capability", (n) => ({ capabilities: ["git", `gpu-${n % 2}`] })],
    ["are not due", () => ({ not_before: "2999-01-01T00:00:00Z" })],
  ])("the search does not step over a thousand todos that %s", async (_shape, make) => {
    const { goal, owner, agent, addTodo } = await world.newGoal();
    const [peer, builder] = [await agent(), await agent({ capabilities: ["git"] })];
    await peer("todo.claim", { todo: await addTodo({ write_scope: ["src/api/**"] }) });
    await addAll(owner, times(1000, make));
    const free = await addTodo({ write_scope: ["src/web/**"], capabilities: ["git"] });
    expect((await builder("quota.should-run")).todo.id).toBe(free);
    expect((await search(goal, builder.id)).rows).toBeLessThan(20);
  });

  test("in a large goal the search finds what a look at every todo finds", async () => {
    const folder = fc
      .array(fc.constantFrom("a", "a-b", "B", "é", "字"), { maxLength: 3 })
      .map((parts) => [...parts, "**"].join("/"));
    const todo = fc.record({
      priority: fc.constantFrom("P1", "P2", "P2", "P3"),
      write_scope: fc.array(folder, { minLength: 1, maxLength: 2 }),
      capabilities: fc.subarray(["c", "d", "e", "f", "gpu"]),
      not_before: fc.constantFrom(null, null, null, "2000-01-01T00:00:00Z", "2999-01-01T00:00:00Z"),
    });
    const { goal, owner, agent } = await world.newGoal({ repair_after_turns: 100, ask_after_turns: 100 });
    await addAll(owner, [...fc.sample(todo, { seed: 7, numRuns: 400 }), {}, { capabilities: ["c"] }]);
    const skills = [[], ["c"], ["d", "e"], ["c", "d", "e", "f"], ["c", "d", "e", "f", "gpu"]];
    const agents = await Promise.all(
      skills.map(async (capabilities) => Object.assign(await agent({ capabilities }), { capabilities })),
    );
    const open = new Map();
    const found = new Set();

    for (const [step, who] of fc.sample(fc.nat(agents.length - 1), { seed: 7, numRuns: 120 }).entries()) {
      // Half way, every second todo has waited too long.
      if (step === 60)
        await sql`update todo set waiting_since = -20 - number % 7 where goal = ${goal} and number % 2 = 0`;
      if (step === 60) await sql`update goal set own_turns = 20 where id = ${goal}`;
      const [[row], todos, [{ now }]] = await Promise.all([
        sql`select * from goal where id = ${goal}`,
        sql`select * from todo where goal = ${goal} order by position`,
        sql`select loopgate_now() as now`,
      ]);
      const rows = { ...blankRows(goal, now), goal: row, todo: todos };
      for (const { id, capabilities } of agents) {
        const naive = factsFor(rows, new Map([[id, { id, capabilities }]]), { kind: "agent", id }, {}, now);
        const { next, passed_over } = await search(goal, id);
        expect({ step, next, passed_over }).toEqual({ step, next: naive.next, passed_over: naive.passed_over });
        found.add(next).add(passed_over);
      }
      const turn = open.get(who);
      if (turn)
        await agents[who]("turn.finish", { turn: turn.id, outcome: step % 3 ? "done" : "continue", evidence: proof });
      open.set(who, turn ? null : (await agents[who]("turn.begin")).turn);
    }
    expect(found.size).toBeGreaterThan(40);
  });

  describe("a todo with many dependents", () => {
    async function finished() {
      const { goal, owner, agent, addTodo } = await world.newGoal();
      const [builder, first, other] = [
        await agent(),
        await addTodo({ priority: "P0" }),
        await addTodo({ capabilities: ["gpu"] }),
      ];
      await addAll(
        owner,
        times(BATCH + 10, () => ({ depends_on: [first, other], priority: "P0" })),
      );
      const ids = await addAll(
        owner,
        times(4 * BATCH + 5, () => ({ depends_on: [first] })),
      );
      const urgent = await addTodo({ depends_on: [first], priority: "P1" });
      await (await takeTurn(builder)).done();
      const count = async (condition) =>
        (await sql`select count(*) from todo where goal = ${goal} and ${condition}`)[0].count;
      const waiting = () => count(sql`${first} = any(waiting_on)`);
      const events = async (type) => world.service.database.prisma.event.count({ where: { goal, type } });
      return {
        owner,
        builder,
        first,
        urgent,
        ready: ids.length + 1,
        all: ids.length + BATCH + 11,
        count,
        waiting,
        events,
      };
    }

    test("frees those that come first at once, and a job frees the rest", async () => {
      const { builder, urgent, ready, all, waiting, events } = await finished();
      expect((await builder("quota.should-run")).todo.id).toBe(urgent);
      expect(await waiting()).toBe(all - BATCH);
      await world.runJobs();
      expect([await waiting(), await events("todo.ready")]).toEqual([0, ready]);
    });

    test("holds them all again if it is reopened before the job has run, and blocks them all if it is cancelled", async () => {
      const { owner, first, all, count, waiting } = await finished();
      await owner("todo.reopen", { todo: first });
      await world.runJobs();
      expect(await waiting()).toBe(all);
      await owner("todo.cancel", { todo: first });
      expect(await count(sql`status = 'blocked'`)).toBe(BATCH);
      await world.runJobs();
      expect(await count(sql`status = 'blocked'`)).toBe(all);
      expect((await owner("goal.get")).goal.counts.blocked).toBe(all);
      await owner("todo.reopen", { todo: first });
      await world.runJobs();
      expect([await count(sql`status = 'blocked'`), await waiting()]).toEqual([0, all]);
    });
  });
});
