import { expect, test } from "vitest";
import { eventTypes, expectRefused, proof, refusal, statusOf, takeTurn, why } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

async function goalWithOneTodo(fields = {}) {
  const goal = await world.newGoal(fields);
  return { ...goal, first: await goal.agent(), second: await goal.agent(), todo: await goal.addTodo() };
}

const seconds = (from, to) => (Date.parse(to) - Date.parse(from)) / 1000;

test("a claim is one lease, one fence and one slot, and the slot is never refunded", async () => {
  const { first, owner, todo } = await goalWithOneTodo();
  const { todo: claimed, turn, lease } = await first("todo.claim");
  expect(claimed).toMatchObject({ status: "claimed", holder: first.id, lease_expires_at: lease.expires_at });
  expect(seconds(turn.began_at, lease.expires_at)).toBe(2700);
  expect((await first("todo.update", { todo, fence: lease.fence, status: "running" })).todo.status).toBe("running");
  expect((await first("todo.release", { todo, fence: lease.fence })).todo).toMatchObject({
    status: "todo",
    holder: null,
  });

  const again = await takeTurn(first);
  expect(again).toMatchObject({ lease: { fence: lease.fence + 1 }, quota: { slots_used: 2 } });
  expect(await statusOf(owner, todo)).toBe("running");
});

test.each([
  ["turn.finish", (turn) => turn.finish("continue"), "todo"],
  ["no_progress", (turn) => turn.finish("no_progress"), "todo"],
  ["todo.release", (turn, agent) => agent("todo.release", turn.held), "todo"],
  ["quota.spend-slot", (_turn, agent) => agent("quota.spend-slot"), "todo"],
  ["an update to done", (turn) => turn.update({ status: "done", evidence: proof }), "done"],
  ["an update to review", (turn) => turn.update({ status: "review", evidence: proof }), "review"],
  ["an update to blocked", (turn) => turn.update({ status: "blocked", handoff: why }), "blocked"],
  ["the lease's end, with no job run", () => world.shift(2701), "todo"],
  ["lease.revoke", (turn, _agent, owner) => owner("lease.revoke", { todo: turn.todo.id }), "todo"],
])("a turn ends at %s, and its holder can write no more", async (_how, end, status) => {
  const { first, owner, todo } = await goalWithOneTodo();
  const turn = await takeTurn(first);
  await end(turn, first, owner);
  expect((await owner("todo.list")).todos).toMatchObject([{ id: todo, status, holder: null, lease_expires_at: null }]);
  expect(await refusal(turn.update({ evidence: proof }))).toBe("lease_lost");
  expect(await refusal(turn.finish("continue"))).toBe("lease_lost");
  expect(await refusal(first("lease.renew", turn.held))).toBe("lease_lost");
  expect(await refusal(first("todo.release", turn.held))).toBe("lease_lost");
});

test("a renewal keeps the fence, and never reaches past the longest turn", async () => {
  const { first } = await goalWithOneTodo({ max_turn_seconds: 1000 });
  const turn = await takeTurn(first, { ttl_seconds: 100 });
  await world.shift(90);
  expect((await first("lease.renew", { ...turn.held, ttl_seconds: 500 })).lease.fence).toBe(turn.lease.fence);
  await world.shift(400);
  const { lease } = await first("lease.renew", { ...turn.held, ttl_seconds: 86_400 });
  expect(seconds(turn.turn.began_at, lease.expires_at)).toBe(1000);
  await world.shift(511);
  expect(await refusal(turn.done())).toBe("lease_lost");
});

test("a wrong fence, and a peer's fence or turn, are refused", async () => {
  const { first, second, owner } = await goalWithOneTodo();
  const turn = await takeTurn(first);
  await expectRefused(owner, "lease_lost", () => turn.update({ fence: turn.lease.fence + 1, evidence: proof }));
  await expectRefused(owner, "lease_lost", () => second("todo.update", { ...turn.held, evidence: proof }));
  await expectRefused(owner, "lease_lost", () => second("turn.finish", { turn: turn.turn.id, outcome: "continue" }));
  await expectRefused(owner, "lease_lost", () => second("quota.spend-slot", { turn: turn.turn.id }));
});

test("an agent has one open turn; resume replaces it, on the same slot and start", async () => {
  const { first, addTodo } = await goalWithOneTodo({ quota: { slots: 1 } });
  const other = await addTodo();
  const old = await takeTurn(first);
  expect(await refusal(first("todo.claim", { todo: other }))).toBe("lease_held");
  expect(await refusal(first("todo.claim", { todo: other, resume: true }))).toBe("lease_held");

  const resumed = await takeTurn(first, { resume: true });
  expect(resumed).toMatchObject({ todo: old.todo, turn: { began_at: old.turn.began_at }, quota: { slots_used: 1 } });
  expect(resumed.turn.id).not.toBe(old.turn.id);
  expect(resumed.lease.fence).toBeGreaterThan(old.lease.fence);
  expect(await refusal(old.done())).toBe("lease_lost");
  expect(await refusal(first("quota.spend-slot", { turn: old.turn.id }))).toBe("lease_lost");
  expect(await first("turn.get", { turn: old.turn.id })).toMatchObject({ turn: { id: resumed.turn.id }, lease: null });
  expect(await first("turn.get")).toMatchObject({ lease: resumed.lease, brief: resumed.brief });
  expect((await resumed.done()).todo.status).toBe("done");
});

test("spend-slot takes no slot, keeps the first report of each cost, and works after the lease is lost", async () => {
  const { first, owner } = await goalWithOneTodo({ quota: { usd: 10, tokens: 1000 } });
  expect(await refusal(first("quota.spend-slot"))).toBe("no_turn");
  await takeTurn(first, { ttl_seconds: 5 });
  await world.shift(6);
  expect((await first("quota.spend-slot", { usd: 3 })).quota).toMatchObject({
    slots_used: 1,
    usd_used: 3,
    tokens_used: 100,
  });
  expect((await first("quota.spend-slot", { usd: 0, tokens: 7 })).quota).toMatchObject({ usd_used: 3, tokens_used: 7 });

  const history = await eventTypes(owner);
  expect((await first("quota.spend-slot", { usd: 1, tokens: 1 })).quota).toMatchObject({
    slots_used: 1,
    usd_used: 3,
    tokens_used: 7,
  });
  expect(await eventTypes(owner)).toEqual(history);
  expect((await owner("turn.list")).turns).toMatchObject([{ outcome: "expired", usd: 3, tokens: 7 }]);
});

test("the five-command tick leaves the same state as begin and finish", async () => {
  const evidence = [{ summary: "Green", kind: "test", ref: "main", revision: "a" }];
  const [short, long] = [await goalWithOneTodo({ quota: { usd: 5 } }), await goalWithOneTodo({ quota: { usd: 5 } })];
  await (await takeTurn(short.first)).done({ evidence, handoff: why, usd: 0.25, tokens: 40 });

  const { todo } = await long.first("quota.should-run");
  const { lease } = await long.first("todo.claim", { todo: todo.id });
  await long.first("todo.update", { todo: todo.id, fence: lease.fence, status: "done", evidence, handoff: why });
  await long.first("state.refresh", { revisions: { main: "a" } });
  await long.first("quota.spend-slot", { usd: 0.25, tokens: 40 });

  for (const { owner, todo: id } of [short, long]) {
    expect(await owner("todo.get", { todo: id })).toMatchObject({
      todo: { status: "done" },
      evidence: [{ ...evidence[0], stale: false }],
      handoffs: [why],
    });
    expect((await owner("turn.list")).turns).toMatchObject([{ outcome: "done", usd: 0.25, tokens: 40 }]);
  }
  expect((await long.owner("goal.get")).goal.quota).toEqual((await short.owner("goal.get")).goal.quota);
});

test("a refused finish stores nothing, not even its evidence or cost, and leaves the turn open", async () => {
  const { first, owner, todo } = await goalWithOneTodo();
  const turn = await takeTurn(first);
  const failing = {
    evidence: [{ summary: "Red", passed: false, ref: "main", revision: "a" }],
    handoff: { ...why, todos: ["More"] },
    usd: 1,
  };
  await expectRefused(owner, "evidence_required", () => turn.done(failing));
  expect(await owner("todo.get", { todo })).toMatchObject({ evidence: [], handoffs: [] });
  expect((await turn.done()).todo.status).toBe("done");
});

test("lowering the longest turn stops a lease from growing, but does not end it", async () => {
  const { first, owner } = await goalWithOneTodo();
  const turn = await takeTurn(first);
  await world.shift(100);
  await owner("goal.update", { max_turn_seconds: 10 });
  expect((await takeTurn(first, { resume: true })).lease.expires_at).toBe(turn.lease.expires_at);
});
