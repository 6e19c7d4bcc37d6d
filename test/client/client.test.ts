import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { createClient, LoopgateError, verifyWakeUp, withTurn } from "../../src/client/index.ts";
import { keepLease } from "../../src/client/turn.ts";
import { startTestService } from "../support/service.ts";

const loopgate = await startTestService({ env: { LOOPGATE_WAKE_ALLOW: "127.0.0.1" } });
afterAll(() => loopgate.stop());

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

async function agentWithTodo(fields = {}) {
  const { goal, agent, addTodo, owner } = await loopgate.newGoal(fields);
  const todo = await addTodo();
  return { client: createClient({ url: loopgate.url, token: (await agent()).token, goal }), todo, owner };
}

test("a call whose reply is lost, and then meets a proxy's error page, has one effect", async () => {
  const { goal, owner } = await loopgate.newGoal();
  let tries = 0;
  const url = await listen(async (request, response) => {
    const { authorization, "idempotency-key": key } = request.headers;
    const reply = await fetch(loopgate.url + request.url, {
      method: "POST",
      headers: { authorization, "idempotency-key": key },
      body: await buffer(request),
    });
    tries += 1;
    if (tries === 1) response.destroy();
    else if (tries === 2) response.writeHead(502).end("<h1>Bad gateway</h1>");
    else response.end(await reply.text());
  });
  const { todo } = await createClient({ url, token: owner.token, goal }).call("todo.add", { title: "Once" });
  expect(tries).toBe(3);
  expect((await owner("todo.list")).todos).toMatchObject([{ id: todo.id }]);
});

test("a refusal is a typed error, and the default goal goes only where one is needed", async () => {
  const { client, todo } = await agentWithTodo();
  const error = await client.call("lease.renew", { todo, fence: 9 }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(LoopgateError);
  expect(error).toMatchObject({ code: "lease_lost", status: 409, retryable: false });
  expect((await client.call("caller.get", {})).caller.kind).toBe("agent");
});

test("withTurn renews the lease while the work runs, and finishes the turn", async () => {
  const { client, owner } = await agentWithTodo();
  const renewed = async () => (await owner("event.list")).events.some(({ type }) => type === "lease.renewed");
  const work = async () => {
    await expect.poll(renewed).toBe(true);
    return { outcome: "done", evidence: [{ summary: "It works" }], tokens: 7 };
  };
  expect(await withTurn(client, work, { ttl_seconds: 5 })).toMatchObject({
    ran: true,
    todo: { status: "done" },
    quota: { tokens_used: 7 },
  });
  expect(await withTurn(client, work)).toMatchObject({ ran: false, reason: "nothing_to_do" });
});

test("keepLease sits on one long poll, tells of a claim once, and stops the work when the goal is paused", async () => {
  const { client, owner } = await agentWithTodo();
  const open = { ...(await client.call("turn.begin", { ttl_seconds: 600 })), goal: client.goal };
  const { token } = await client.call("turn.supervise", { turn: open.turn.id });
  const host = createClient({ url: loopgate.url, token, goal: client.goal });
  const [calls, onClaim] = [vi.spyOn(client, "call"), vi.fn()];
  const kept = keepLease(client, open, 600, { onClaim });
  onTestFinished(() => kept.stop());

  await host.call("turn.finish", { turn: open.turn.id, outcome: "continue" });
  await expect.poll(() => onClaim).toHaveBeenCalled();
  await host.call("turn.finish", { turn: open.turn.id, outcome: "done" });
  await owner("goal.pause");
  await expect.poll(() => kept.signal.reason).toMatchObject({ code: "goal_paused" });
  expect(onClaim).toHaveBeenCalledOnce();
  expect(calls.mock.calls.map(([name]) => name)).toEqual(["turn.wait", "turn.wait"]);
});

test("a kept lease's one wait also brings each note, once", async () => {
  const { client, owner, todo } = await agentWithTodo();
  const open = { ...(await client.call("turn.begin", { ttl_seconds: 600 })), goal: client.goal };
  const calls = vi.spyOn(client, "call");
  const kept = keepLease(client, open, 600);
  onTestFinished(() => kept.stop());
  await expect.poll(() => calls).toHaveBeenCalled();

  const heard = [];
  const watcher = { newest: () => heard.at(-1)?.seq ?? 0, onNotes: (notes) => heard.push(...notes) };
  kept.watchNotes(watcher, new AbortController().signal);
  for (const text of ["Use tabs", "No, spaces"]) {
    await owner("note.add", { todo, text });
    await expect.poll(() => heard.at(-1)?.text).toBe(text);
  }
  expect(heard).toHaveLength(2);
  await expect.poll(() => calls.mock.settledResults.filter(({ type }) => type === "incomplete")).toHaveLength(1);
  expect(kept.signal.aborted).toBe(false);
});

test.each([
  ["throws", () => Promise.reject(new Error("Disk full")), "Disk full"],
  ["says done with no proof", async () => ({ outcome: "done" }), "needs passing evidence"],
])("work that %s frees the todo and leaves the cause", async (_, work, cause) => {
  const { client, owner, todo } = await agentWithTodo();
  await expect(withTurn(client, work)).rejects.toThrow(cause);
  expect(await owner("todo.get", { todo })).toMatchObject({
    todo: { status: "todo" },
    handoffs: [{ summary: expect.stringContaining(cause) }],
  });
});

test("a wake-up from the service verifies, and one that was changed does not", async () => {
  const received = [];
  const url = await listen(async (request, response) => {
    received.push({ body: await buffer(request), headers: request.headers });
    response.end();
  });
  const { goal, agent, addTodo } = await loopgate.newGoal();
  const { wakeSecret, id } = await agent({ wake_url: url });
  const todo = await addTodo();
  await expect.poll(() => loopgate.runJobs().then(() => received.length)).toBe(1);

  const [{ body, headers }] = received;
  expect(verifyWakeUp(wakeSecret, body, headers)).toEqual({
    type: "agent.wake",
    timestamp: expect.any(String),
    data: { goal, agent: id, decision: "deliver", reason: "todo_ready", should_run: true, todo, gates: [] },
  });
  expect(() => verifyWakeUp(wakeSecret, `${body} `, headers)).toThrow(
    expect.objectContaining({ code: "unauthenticated" }),
  );
});
