import { expect, onTestFinished, test, vi } from "vitest";
import { readSettings } from "../../../src/core/runtime/settings.ts";
import { startService } from "../../../src/server/start.ts";
import { hasPostgres } from "../../support/database.ts";
import { caller } from "../../support/service.ts";
import { refusal, serviceForFile, takeTurn } from "../../support/story.ts";

const world = serviceForFile();

/** Starts long polls, and returns once each has subscribed, or with `ended`, once each has let go. */
async function waiting(start, service = world.service) {
  let subscribed = 0;
  const watch = service.hints.watch.bind(service.hints);
  const spy = vi.spyOn(service.hints, "watch").mockImplementation((goal, topic, wake) => {
    const stop = watch(goal, topic, wake);
    // Every poll watches for revoked tokens, once and last, whatever else it watches.
    if (topic !== "tokens") return stop;
    subscribed++;
    return () => (subscribed--, stop());
  });
  const replies = start();
  await expect.poll(() => subscribed).toBe(replies.length);
  spy.mockRestore();
  return { replies, ended: () => expect.poll(() => subscribed).toBe(0) };
}

/** Well under the 20 s at which a waiter would look again without a hint. */
const promptly = { timeout: 15_000 };

test("a poll that times out returns the current state", async () => {
  const builder = await (await world.newGoal()).agent();
  const { gate } = await builder("gate.ask", { question: "Go on?" });
  expect((await builder("gate.get", { gate: gate.id, wait_seconds: 0.05 })).gate.status).toBe("open");
  expect(await builder("turn.begin", { wait_seconds: 0.05 })).toMatchObject({ should_run: false, reason: "gate_open" });
});

test(
  "far more agents than there are connections can wait on a gate, and one answer releases them all",
  promptly,
  async () => {
    const { owner, agent } = await world.newGoal();
    const builder = await agent();
    const { gate } = await builder("gate.ask", { question: "Go on?" });
    const { replies } = await waiting(() =>
      Array.from({ length: 60 }, () => builder("gate.get", { gate: gate.id, wait_seconds: 60 })),
    );
    await owner("gate.answer", { gate: gate.id, option: "approve" });
    for (const reply of await Promise.all(replies)) expect(reply.gate.status).toBe("answered");
  },
);

test("each new todo goes to one of the agents that wait for work", promptly, async () => {
  const { owner, agent } = await world.newGoal();
  const agents = [await agent(), await agent(), await agent()];
  const { replies } = await waiting(() => agents.map((one) => one("turn.begin", { wait_seconds: 60 })));
  await owner("todo.add-many", { todos: [{ title: "A" }, { title: "B" }] });
  await expect.poll(async () => (await owner("goal.get")).goal.counts.running).toBe(2);
  await owner("goal.close");
  expect((await Promise.all(replies)).map(({ reason }) => reason).toSorted((a, b) => a.localeCompare(b))).toEqual([
    "goal_closed",
    "todo_ready",
    "todo_ready",
  ]);
});

test(
  "a waiter wakes by itself when a peer's lease or a gate's time runs out, with no job running",
  promptly,
  async () => {
    const { agent, addTodo } = await world.newGoal();
    const [first, second] = [await agent(), await agent()];
    await addTodo();
    await takeTurn(first, { ttl_seconds: 1 });
    const { gate } = await first("gate.ask", { question: "Soon?", blocks: "nothing", deadline_seconds: 1 });
    const [begun, ended] = await Promise.all([
      second("turn.begin", { wait_seconds: 60 }),
      first("gate.get", { gate: gate.id, wait_seconds: 60 }),
    ]);
    expect([begun.should_run, ended.gate.status]).toEqual([true, "expired"]);
  },
);

test("a poll whose client has gone claims nothing", promptly, async () => {
  const { owner, agent, addTodo } = await world.newGoal();
  const [builder, gone] = [await agent(), new AbortController()];
  const poll = await waiting(() => [
    builder("turn.begin", { wait_seconds: 60 }, { signal: gone.signal }).catch(() => {}),
  ]);
  gone.abort();
  await poll.ended();
  await addTodo();
  expect((await owner("turn.list")).turns).toEqual([]);
});

test("a poll whose token is revoked meanwhile claims nothing", promptly, async () => {
  const { owner, admin, agent, addTodo } = await world.newGoal();
  const builder = await agent();
  const { replies } = await waiting(() => [refusal(builder("turn.begin", { wait_seconds: 60 }))]);
  await admin("token.rotate", { agent: builder.id });
  await addTodo();
  expect(await replies[0]).toBe("unauthenticated");
  expect((await owner("turn.list")).turns).toEqual([]);
});

test.skipIf(!hasPostgres)(
  "an answer taken by one service wakes a waiter on another, and a stopping service answers its waiters",
  promptly,
  async () => {
    const other = await startService(readSettings(world.env), { http: true, worker: false });
    onTestFinished(other.stop);
    const { goal, owner, agent } = await world.newGoal();
    const builder = caller(other.url, (await agent()).token, { goal });
    const { gate } = await builder("gate.ask", { question: "Go on?" });
    const { replies } = await waiting(
      () => [builder("gate.get", { gate: gate.id, wait_seconds: 60 }), builder("turn.begin", { wait_seconds: 60 })],
      other,
    );
    await owner("gate.answer", { gate: gate.id, option: "approve" });
    expect((await replies[0]).gate.status).toBe("answered");
    await other.stop();
    expect((await replies[1]).should_run).toBe(false);
  },
);
