import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openDatabase } from "../../../src/core/store/database/open.ts";
import { freshDatabase, hasPostgres, shiftClock } from "../../support/database.ts";
import { caller, listAll, post } from "../../support/http.ts";
import { spawnService } from "../../support/process.ts";

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));
const tally = (items) => items.reduce((counts, item) => ({ ...counts, [item]: (counts[item] ?? 0) + 1 }), {});

describe.skipIf(!hasPostgres)("two service processes on one Postgres", () => {
  let fresh, database, services, admin;
  beforeAll(async () => {
    fresh = await freshDatabase("postgres");
    database = await openDatabase(fresh.where);
    services = await times(2, () => spawnService({ ...fresh.env, LOOPGATE_RATE_LIMIT: "0" }));
    admin = caller(services[0].url, services[0].adminToken);
  });
  afterAll(async () => {
    await Promise.all([database.close(), ...services.map((service) => service.stop())]);
    await fresh.drop();
  });

  /** Every other agent calls the other process. */
  async function goalWith(goal, { todos, agents, quota }) {
    await admin("goal.create", { id: goal, objective: "Race", quota });
    await times(todos, (n) => admin("todo.add", { goal, title: `Todo ${n}` }));
    return times(agents, async (n) => {
      const { token } = await admin("agent.register", { id: `${goal}-${n}`, goals: [goal] });
      return (operation, body, key, service = services[n % 2]) =>
        post(service.url, token, operation, { goal, ...body }, key);
    });
  }

  test("200 agents racing for 10 todos get 10 leases", async () => {
    const agents = await goalWith("leases", { todos: 10, agents: 200 });
    const answers = await Promise.all(agents.map((agent) => agent("todo.claim")));
    expect(tally(answers.map(({ body }) => body.error?.code ?? "lease"))).toEqual({ lease: 10, held_by_peers: 190 });
    const won = answers.filter(({ status }) => status === 200).map(({ body }) => `${body.todo.id} ${body.turn.agent}`);
    const todos = await listAll(admin, "todo.list", "todos", { goal: "leases" });
    expect(todos.map(({ id, holder }) => `${id} ${holder}`).sort()).toEqual(won.sort());
  });

  test("50 agents racing for 3 slots get 3", async () => {
    const agents = await goalWith("slots", { todos: 50, agents: 50, quota: { slots: 3 } });
    const answers = await Promise.all(agents.map((agent) => agent("turn.begin")));
    expect(tally(answers.map(({ body }) => body.reason))).toEqual({ todo_ready: 3, quota_exhausted: 47 });
    expect((await admin("turn.list", { goal: "slots" })).turns).toHaveLength(3);
  });

  test("an expired lease is claimed by a peer, and its old holder is refused", async () => {
    const [first, peer] = await goalWith("expiry", { todos: 1, agents: 2 });
    const { todo, turn, lease } = (await first("todo.claim", { ttl_seconds: 600 })).body;
    expect((await peer("todo.claim", { todo: todo.id })).body.error.code).toBe("lease_held");
    await shiftClock(database.sql, 601);
    const taken = (await peer("todo.claim", { todo: todo.id })).body;
    expect(taken.lease.fence).toBeGreaterThan(lease.fence);

    const evidence = [{ summary: "Too late" }];
    const late = await Promise.all([
      first("turn.finish", { turn: turn.id, outcome: "done", evidence }),
      first("todo.update", { todo: todo.id, fence: lease.fence, status: "done", evidence }),
      first("lease.renew", { todo: todo.id, fence: lease.fence }),
    ]);
    expect(tally(late.map(({ body }) => body.error?.code))).toEqual({ lease_lost: 3 });
    expect(await admin("todo.get", { goal: "expiry", todo: todo.id })).toMatchObject({
      todo: { holder: "expiry-1" },
      evidence: [],
    });
  });

  test("one key sent to both at once has one effect and one reply", async () => {
    const [agent] = await goalWith("retries", { todos: 0, agents: 1 });
    const answers = await times(20, (n) => agent("todo.add", { title: "Once" }, "the-key", services[n % 2]));
    expect(tally(answers.map(({ status }) => status))).toEqual({ 200: 20 });
    expect(new Set(answers.map(({ body }) => body.todo.id)).size).toBe(1);
    expect((await admin("todo.list", { goal: "retries" })).todos).toHaveLength(1);
  });

  test("of answers racing at both, one stands, and a waiter at either is told it", async () => {
    const agents = await goalWith("answers", { todos: 0, agents: 2 });
    const gate = (await agents[0]("gate.ask", { question: "Go?" })).body.gate.id;
    const { token } = await admin("token.rotate", { person: "operator" });
    const waiters = agents.map((agent) => agent("gate.get", { gate, wait_seconds: 50 }));
    const answers = await times(20, (n) =>
      post(services[n % 2].url, token, "gate.answer", { goal: "answers", gate, option: n % 3 ? "approve" : "reject" }),
    );
    expect(tally(answers.map(({ body }) => body.error?.code ?? "stands"))).toEqual({ stands: 1, already_answered: 19 });
    const { answer } = answers.find(({ status }) => status === 200).body.gate;
    expect((await Promise.all(waiters)).map(({ body }) => body.gate.answer)).toEqual([answer, answer]);
  });
});
