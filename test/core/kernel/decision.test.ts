import { describe, expect, test } from "vitest";
import { proof, refusal, takeTurn, verdict, why } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

async function goalWithAgents(fields = {}) {
  const goal = await world.newGoal(fields);
  return { ...goal, first: await goal.agent(), second: await goal.agent() };
}

/** A "no" must be the same from all three calls. */
async function expectNo(agent, decision, reason) {
  expect(await agent("quota.should-run")).toMatchObject({ decision, reason, should_run: false });
  expect(await agent("turn.begin")).toMatchObject({
    decision,
    reason,
    should_run: false,
    turn: null,
    lease: null,
    brief: null,
  });
  expect(await refusal(agent("todo.claim"))).toBe(reason);
}

describe("the decision table", () => {
  test("closed beats paused, which beats a gate over the goal, which beats an open turn", async () => {
    const { owner, first, addTodo } = await goalWithAgents();
    await addTodo();
    await takeTurn(first);
    const { gate } = await owner("gate.ask", { question: "Go on?", blocks: "goal" });
    await expectNo(first, "ask", "gate_open");
    expect((await first("quota.should-run")).gate).toEqual({ id: gate.id });
    await owner("goal.pause");
    await expectNo(first, "quiet", "goal_paused");
    await owner("goal.close");
    await expectNo(first, "stop", "goal_closed");
    expect((await first("quota.should-run")).next_check_seconds).toBeNull();
  });

  test("an open turn means deliver, even with no quota left, and ask once a gate covers it", async () => {
    const { first, addTodo } = await goalWithAgents({ quota: { slots: 1 } });
    const todo = await addTodo();
    await takeTurn(first);
    expect(await first("quota.should-run")).toMatchObject({
      decision: "deliver",
      reason: "own_lease",
      todo: { id: todo },
      next_check_seconds: 0,
    });
    expect(await refusal(first("turn.begin"))).toBe("lease_held");
    expect(await refusal(first("todo.claim"))).toBe("lease_held");
    await first("gate.ask", { question: "Go on?" });
    await expectNo(first, "ask", "gate_open");
  });

  test("no quota matters only when there is a next todo", async () => {
    const { first, addTodo } = await goalWithAgents({ quota: { slots: 0 } });
    await expectNo(first, "quiet", "nothing_to_do");
    await addTodo();
    await expectNo(first, "wait", "quota_exhausted");
  });

  test("a gate over one todo lets others run, and means ask when nothing else can", async () => {
    const { owner, first, addTodo } = await goalWithAgents();
    const [gated, free] = [await addTodo(), await addTodo()];
    await owner("gate.ask", { question: "This one?", todo: gated });
    const turn = await takeTurn(first);
    expect(turn).toMatchObject({ reason: "todo_ready", todo: { id: free } });
    await turn.done();
    await expectNo(first, "ask", "gate_open");
  });

  test("a gate that blocks nothing means ask for its asker alone, and asking is free", async () => {
    const { first, second } = await goalWithAgents({ quota: { slots: 0 } });
    await first("gate.ask", { question: "Any preference?" });
    await expectNo(first, "ask", "gate_open");
    await expectNo(second, "quiet", "nothing_to_do");
    expect((await first("quota.should-run")).quota.slots_used).toBe(0);
  });

  test("the reason for waiting is the first that fits any todo", async () => {
    const { first, second, addTodo } = await goalWithAgents();
    const gpu = await addTodo({ capabilities: ["gpu"] });
    await addTodo({ depends_on: [gpu] });
    await expectNo(first, "wait", "missing_capability");
    await addTodo({ not_before: "2999-01-01T00:00:00Z" });
    await expectNo(first, "wait", "not_due");
    await addTodo();
    await (await takeTurn(second)).finish("blocked", { handoff: why });
    await expectNo(first, "wait", "blocked");
    await addTodo();
    await (await takeTurn(second)).finish("review", { evidence: proof });
    await expectNo(first, "wait", "in_review");
    await addTodo();
    await takeTurn(second);
    await expectNo(first, "wait", "held_by_peers");
  });

  test("the next todo goes by priority, then what the agent worked on last, then list order", async () => {
    const { first, second, addTodo } = await goalWithAgents();
    const next = async (agent) => (await agent("quota.should-run")).todo.id;
    await addTodo({ priority: "P3" });
    const [earlier, later] = [await addTodo(), await addTodo()];
    expect(await next(first)).toBe(earlier);
    const { lease } = await first("todo.claim", { todo: later });
    await first("todo.release", { todo: later, fence: lease.fence });
    expect([await next(first), await next(second)]).toEqual([later, earlier]);
    const urgent = await addTodo({ priority: "p0" });
    expect(await next(first)).toBe(urgent);
  });

  test("a reply stays under 1 KB whatever the title and the quota", async () => {
    const large = { slots: 1e15, usd: 999_999_999.999999, tokens: 1e15 };
    const { owner, first, addTodo } = await goalWithAgents({ quota: large });
    await owner("member.set", { agent: first.id, quota: large });
    await addTodo({ title: '😀"'.repeat(250) });
    await takeTurn(first);
    await first("gate.ask", { question: "Go on?" });
    const reply = await first("quota.should-run");
    expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThan(1000);
    expect(reply.todo.title).toMatch(/^(😀"?)+…$/u);
  });

  test("the advice to check again backs off as the goal stays still, but not past a known change", async () => {
    const { first, addTodo } = await goalWithAgents();
    const next = async () => (await first("quota.should-run")).next_check_seconds;
    expect(await next()).toBe(30);
    await world.shift(600);
    expect(await next()).toBeGreaterThanOrEqual(600);
    await world.shift(7200);
    expect(await next()).toBe(3600);
    await addTodo({ every_seconds: 20 });
    await (await takeTurn(first)).finish("continue");
    expect(await next()).toBeLessThanOrEqual(20);
  });
});

describe("claiming a named todo", () => {
  test("gets the first refusal that applies", async () => {
    const { owner, first, second, agent, addTodo } = await goalWithAgents({ quota: { slots: 2 } });
    const [holder, dependency] = [await agent(), await addTodo({ write_scope: ["src"] })];
    await takeTurn(holder);
    const todo = await addTodo();
    const claim = () => refusal(first("todo.claim", { todo }));
    const turn = await takeTurn(second);
    await owner("todo.edit", {
      todo,
      depends_on: [dependency],
      not_before: "2999-01-01T00:00Z",
      capabilities: ["gpu"],
    });
    const { gate } = await second("gate.ask", { question: "Go on?" });

    expect(await claim()).toBe("gate_open");
    await owner("gate.answer", { gate: gate.id, option: "approve" });
    expect(await claim()).toBe("lease_held");
    await turn.finish("blocked", { handoff: why });
    expect(await claim()).toBe("blocked");
    await owner("todo.reopen", { todo });
    expect(await claim()).toBe("dependencies");
    await owner("todo.edit", { todo, depends_on: [], write_scope: ["src/api"] });
    expect(await claim()).toBe("not_due");
    await owner("todo.edit", { todo, not_before: null });
    expect(await claim()).toBe("missing_capability");
    await owner("todo.edit", { todo, capabilities: null });
    expect(await claim()).toBe("scope_conflict");
    await owner("todo.edit", { todo, write_scope: [] });
    expect(await claim()).toBe("quota_exhausted");
    await owner("todo.cancel", { todo });
    await owner("gate.ask", { question: "Stop all?", blocks: "goal" });
    expect(await claim()).toBe("todo_closed");
    await owner("goal.pause");
    expect(await claim()).toBe("goal_paused");
    await owner("goal.close");
    expect(await claim()).toBe("goal_closed");
  });
});

describe.each([
  ["goal_closed", (owner) => owner("goal.close")],
  ["goal_paused", (owner) => owner("goal.pause")],
  ["gate_open", (owner) => owner("gate.ask", { question: "Stop all?", blocks: "goal" })],
])("under %s", (reason, halt) => {
  test("a holder cannot hand in, renew or use a grant, but can record its work and end its turn", async () => {
    const { owner, first, addTodo } = await goalWithAgents();
    const todo = await addTodo();
    const turn = await takeTurn(first);
    const subject = { ref: "main", revision: "a" };
    const { gate } = await first("gate.ask", { question: "Push?", subject });
    await owner("gate.answer", { gate: gate.id, option: "approve" });
    await halt(owner);

    expect(await refusal(turn.done())).toBe(reason);
    expect(await refusal(turn.update({ status: "review", evidence: proof }))).toBe(reason);
    expect(await refusal(first("lease.renew", turn.held))).toBe(reason);
    expect(await refusal(first("grant.use", { gate: gate.id, subject }))).toBe(reason);
    await turn.update({ evidence: proof });
    const { quota } = await turn.finish("continue", { handoff: { ...why, todos: ["Later"] }, usd: 2 });
    expect(quota.usd_used).toBe(2);
    expect(await owner("todo.get", { todo })).toMatchObject({
      todo: { status: "todo" },
      evidence: proof,
      handoffs: [why],
    });
    expect(await verdict(first)).toContain(reason);
  });
});
