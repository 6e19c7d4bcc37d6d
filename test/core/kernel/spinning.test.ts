import { expect, test } from "vitest";
import { statusOf, takeTurn, verdict, why } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

async function looping(fields = {}) {
  const goal = await world.newGoal(fields);
  const builder = await goal.agent();
  const todo = (await builder("todo.add", { title: "Hard" })).todo.id;
  const turn = async (outcome = "continue", more = {}) => (await takeTurn(builder)).finish(outcome, more);
  const stall = async (times) => {
    for (let n = 0; n < times; n++) await turn();
  };
  const openGate = async () => (await goal.owner("gate.list", { status: "open" })).gates[0];
  return { ...goal, builder, todo, turn, stall, openGate };
}

const saw = (summary) => ({ evidence: [{ summary }] });

test("repeated evidence, no_progress and expiry are all turns without progress; the third brings a repair", async () => {
  const { builder, turn } = await looping();
  await turn("continue", saw("Two tests fail"));
  await turn("continue", saw("One test fails"));
  await turn("continue", saw(" two  TESTS fail"));
  await turn("no_progress", saw("Something new"));
  await takeTurn(builder, { ttl_seconds: 10 });
  await world.shift(11);
  expect(await builder("quota.should-run")).toMatchObject({
    decision: "repair",
    reason: "no_progress",
    should_run: true,
  });
  const { brief } = await takeTurn(builder);
  expect(brief.instructions).toMatch(/new plan/);
});

test.each([
  ["new evidence", saw("A lead")],
  ["follow-up todos", { handoff: { ...why, todos: [{ title: "Smaller", priority: "P3" }] } }],
])("a repair with %s resets the count", async (_what, report) => {
  const { builder, turn, stall } = await looping();
  await stall(3);
  await turn("continue", report);
  await stall(2);
  expect(await verdict(builder)).toBe("deliver todo_ready");
});

test("a repair without progress asks the owner, and approval resets both counts", async () => {
  const { owner, builder, todo, stall, openGate } = await looping();
  await stall(4);
  expect(await verdict(builder)).toBe("ask gate_open");
  const gate = await openGate();
  expect(gate).toMatchObject({ todo, blocks: "todo", asked_by: "loopgate", cause: "spinning" });
  await expect(builder("gate.withdraw", { gate: gate.id })).rejects.toThrow(/forbidden/);
  await owner("gate.answer", { gate: gate.id, option: "approve" });
  expect((await owner("todo.get", { todo })).todo).toMatchObject({ status: "todo", turns: 0, stalls: 0 });
});

test("an expired repair asks the owner before any job has run", async () => {
  const { builder, stall } = await looping();
  await stall(3);
  await takeTurn(builder, { ttl_seconds: 10 });
  await world.shift(11);
  expect(await builder("turn.begin")).toMatchObject({ should_run: false, reason: "gate_open" });
});

test("20 turns ask the owner whatever they reported", async () => {
  const { owner, todo, turn } = await looping();
  for (let n = 1; n <= 19; n++) await turn("continue", saw(`Step ${n}`));
  expect(await statusOf(owner, todo)).toBe("todo");
  expect((await turn("continue", saw("Step 20"))).todo.status).toBe("user_gate");
});

test("an owner can change the numbers", async () => {
  const { owner, builder, turn, stall } = await looping({ repair_after_turns: 1 });
  await stall(1);
  expect(await verdict(builder)).toBe("repair no_progress");
  await owner("goal.update", { ask_after_turns: 2 });
  expect((await turn("continue", saw("New"))).todo.status).toBe("user_gate");
});

test("turns that end blocked, under a gate or at a provider's rate limit are not spinning", async () => {
  const { owner, builder, todo, turn } = await looping({ repair_after_turns: 1 });
  await turn("blocked", { handoff: why });
  await builder("todo.reopen", { todo });
  const gated = await takeTurn(builder);
  const { gate } = await builder("gate.ask", { question: "Which?" });
  await gated.finish("continue");
  await owner("gate.answer", { gate: gate.id, option: "approve" });
  await builder("todo.release", { ...(await takeTurn(builder)).held, reason: "rate_limited" });
  expect(await verdict(builder)).toBe("deliver todo_ready");
});

test("an agent cannot clear its count by cancelling and reopening its todo", async () => {
  const { builder, todo, stall } = await looping();
  await stall(3);
  await builder("todo.cancel", { todo });
  await builder("todo.reopen", { todo });
  expect(await verdict(builder)).toBe("repair no_progress");
});

test.each([
  ["cancelling in mid-turn", (_turn, builder, todo) => builder("todo.cancel", { todo })],
  ["finishing it", (turn) => turn.done()],
])("going round by %s and reopening still reaches the owner", async (_how, end) => {
  const { builder, todo } = await looping({ ask_after_turns: 2 });
  for (let round = 0; round < 2; round++) {
    await end(await takeTurn(builder), builder, todo);
    await builder("todo.reopen", { todo });
  }
  expect(await verdict(builder)).toBe("ask gate_open");
});

test("reviews that keep going stale reach the owner too", async () => {
  const { builder, turn, openGate } = await looping({ ask_after_turns: 2 });
  for (const revision of ["a", "b"]) {
    await turn("review", { evidence: [{ summary: "Green", ref: "pr", revision }] });
    await builder("state.refresh", { revisions: { pr: `${revision}2` } });
  }
  expect(await openGate()).toMatchObject({ cause: "spinning" });
});

test("an agent cannot turn a todo that it has worked on into a monitor", async () => {
  const { builder, todo, stall } = await looping();
  await stall(1);
  await expect(builder("todo.edit", { todo, every_seconds: 1 })).rejects.toThrow(/forbidden/);
});
