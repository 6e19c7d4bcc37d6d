import { expect, test } from "vitest";
import { eventTypes, refusal, takeTurn, verdict } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

async function metered(quota) {
  const goal = await world.newGoal({ quota, repair_after_turns: 100 });
  await goal.owner("todo.add-many", { todos: [{ title: "A" }, { title: "B" }, { title: "C" }] });
  const builder = await goal.agent();
  const spend = async (cost = {}, who = builder) => (await (await takeTurn(who)).finish("continue", cost)).quota;
  return { ...goal, builder, spend, quota: async () => (await goal.owner("goal.get")).goal.quota };
}

test("the default is 100 slots a day; an update merges field by field; null is no limit and 0 allows nothing", async () => {
  const { owner, builder, quota } = await metered(undefined);
  expect(await quota()).toMatchObject({
    slots: 100,
    usd: null,
    tokens: null,
    window_seconds: 86_400,
    slots_used: 0,
    returns_at: null,
  });
  await owner("goal.update", { quota: { usd: 0 } });
  expect(await builder("quota.should-run")).toMatchObject({
    reason: "quota_exhausted",
    quota: { slots: 100, returns_at: null },
  });
  await owner("goal.update", { quota: { usd: null, slots: null } });
  expect(await verdict(builder)).toBe("deliver todo_ready");
});

test("a turn holds its allowance, or what is left, and none opens once holds have taken everything", async () => {
  const { agent, builder } = await metered({ usd: 1, turn_usd: 0.7, tokens: 1000 });
  expect((await takeTurn(builder)).brief.allowance).toEqual({ usd: 0.7, tokens: 100 });
  const second = await takeTurn(await agent());
  expect(second).toMatchObject({ brief: { allowance: { usd: 0.3 } }, quota: { usd_used: 1, tokens_used: 200 } });
  const third = await agent();
  expect(await verdict(third)).toBe("wait quota_exhausted");
  await second.finish("continue", { usd: 0.1 });
  expect((await takeTurn(third)).brief.allowance.usd).toBe(0.2);
});

test("a report replaces the hold, in full even past the limit; a turn that never reports costs its hold", async () => {
  const { builder, spend } = await metered({ usd: 10 });
  expect((await spend()).usd_used).toBe(1);
  expect((await spend({ usd: 0 })).usd_used).toBe(1);
  expect((await spend({ usd: 25 })).usd_used).toBe(26);
  expect(await refusal(builder("todo.claim"))).toBe("quota_exhausted");
});

test("money is exact, and is rounded up to six decimals", async () => {
  const { builder, spend } = await metered({ usd: 0.370001 });
  await spend({ usd: 0.1 });
  expect((await spend({ usd: 0.2 })).usd_used).toBe(0.3);
  expect((await spend({ usd: 0.07 })).usd_used).toBe(0.37);
  expect((await spend({ usd: 1e-9 })).usd_used).toBe(0.370001);
  expect(await verdict(builder)).toBe("wait quota_exhausted");
});

test("a change of window counts again from the turns themselves", async () => {
  const { owner, spend, quota } = await metered({ window_seconds: 100 });
  await spend({ usd: 1 });
  await world.advance(150);
  await spend({ usd: 2 });
  expect((await owner("goal.update", { quota: { window_seconds: 1000 } })).goal.quota).toMatchObject({
    slots_used: 2,
    usd_used: 3,
  });
  await owner("goal.update", { quota: { window_seconds: 100 } });
  expect(await quota()).toMatchObject({ slots_used: 1, usd_used: 2 });
});

test("80% used, exhaustion and return are each announced once", async () => {
  const { owner, builder, spend } = await metered({ slots: 5, window_seconds: 1000 });
  for (let turn = 0; turn < 3; turn++) await spend();
  expect(await eventTypes(owner, "quota")).toEqual([]);
  await spend();
  expect(await eventTypes(owner, "quota")).toEqual(["quota.low"]);
  await spend();
  await builder("turn.begin");
  await world.advance(500);
  expect(await eventTypes(owner, "quota")).toEqual(["quota.low", "quota.exhausted"]);
  await world.advance(501);
  await world.advance(1000);
  expect(await eventTypes(owner, "quota")).toEqual(["quota.low", "quota.exhausted", "quota.returned"]);
});
