import { describe, expect, test } from "vitest";
import { eventTypes, expectRefused, verdict } from "../../support/story.ts";
import { superviseTurn } from "../../support/supervised.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

/** Each turn holds $2 and 100 tokens. */
async function metered(fields = {}, todoFields = {}) {
  const made = await world.newGoal({ quota: { usd: 20, tokens: 1000 }, ...fields });
  const [builder, todo] = [await made.agent(), await made.addTodo(todoFields)];
  async function used() {
    const { usd_used, tokens_used } = (await made.owner("goal.get")).goal.quota;
    return [usd_used, tokens_used];
  }
  return {
    ...made,
    builder,
    todo,
    used,
    next: () => superviseTurn(builder, { ttl_seconds: 60 }),
    latest: async () => (await made.owner("turn.list", { newest_first: true })).turns[0],
  };
}

test("progress shows what an open turn does and has spent, keeps its hold, and adds nothing to the history", async () => {
  const { owner, next, used, latest } = await metered();
  const turn = await next();
  const events = await eventTypes(owner);
  await turn.progress({ activity: "Running the tests", usd: 0.5, tokens: 300 });
  expect(await latest()).toMatchObject({ activity: "Running the tests", usd: 0.5, tokens: 300, estimated: false });
  expect(await used()).toEqual([2, 300]);
  expect(await eventTypes(owner)).toEqual(events);
  await expectRefused(owner, "invalid_input", () => turn.progress({ activity: "x".repeat(201) }));
});

test.each([
  ["it finishes with a lower figure", ({ turn }) => turn.finish("continue", { usd: 0 })],
  ["it is released", ({ turn }) => turn.release()],
  ["its lease runs out", () => world.shift(61)],
  ["its todo is cancelled", ({ owner, todo }) => owner("todo.cancel", { todo })],
])("a turn costs the highest report, and its hold where there was none, when %s", async (_, end) => {
  const story = await metered();
  const turn = await story.next();
  await turn.progress({ usd: 0.5 });
  await end({ ...story, turn });
  expect(await story.used()).toEqual([0.5, 100]);
  expect(await story.latest()).toMatchObject({ usd: 0.5, tokens: 100, activity: null, estimated: false });
  await expectRefused(story.owner, "lease_lost", () => turn.progress());
});

test("a higher report replaces a lower one even after the turn, and a lower one changes nothing", async () => {
  const { builder, next, used } = await metered();
  await (await next()).finish("continue", { usd: 0, tokens: 50 });
  await builder("quota.spend-slot", { usd: 25, tokens: 10 });
  await builder("quota.spend-slot", { usd: 3 });
  expect(await used()).toEqual([25, 50]);
});

test.each([
  ["a hold stands in", [{}], true],
  ["only tokens are reported", [{ tokens: 5 }], true],
  ["it was measured", [{ usd: 1 }], false],
  ["the report says so", [{ usd: 1, estimated: true }], true],
  ["a lower measurement follows an estimate", [{ usd: 1, estimated: true }, { usd: 0.5 }], true],
  ["a measurement confirms an estimate", [{ usd: 1, estimated: true }, { usd: 1 }], false],
  ["a lower estimate follows a measurement", [{ usd: 1 }, { usd: 0.5, estimated: true }], false],
])("whether a cost is estimated, when %s", async (_, reports, estimated) => {
  const { next } = await metered();
  const turn = await next();
  for (const report of reports) await turn.progress(report);
  expect((await turn.finish("continue")).turn.estimated).toBe(estimated);
});

describe("a turn that never reached its model", () => {
  test.each([[{ reason: "provider", detail: "The account is empty" }], [{ reason: "rate_limited", tokens: 0 }]])(
    "costs only its slot, and is never held against the todo: %j",
    async (release) => {
      const { owner, builder, todo, next, latest } = await metered({ ask_after_turns: 2 });
      for (let n = 0; n < 5; n++) await (await next()).release(release);
      expect((await owner("goal.get")).goal.quota).toMatchObject({ slots_used: 5, usd_used: 0, tokens_used: 0 });
      expect((await owner("todo.get", { todo })).todo).toMatchObject({ turns: 0, stalls: 0 });
      expect(await latest()).toMatchObject({ ...release, usd: 0, estimated: false });
      expect(await verdict(builder)).toBe("deliver todo_ready");
    },
  );

  test("leaves a monitor due", async () => {
    const { builder, next } = await metered({}, { every_seconds: 3600 });
    await (await next()).release({ reason: "provider" });
    expect(await verdict(builder)).toBe("deliver monitor_due");
  });

  test("is not one that spent something first, nor one that met a rate limit and reported nothing", async () => {
    const { owner, todo, next, used } = await metered();
    await (await next()).release({ reason: "provider", usd: 0.25, tokens: 7 });
    await (await next()).release({ reason: "rate_limited" });
    expect(await used()).toEqual([2.25, 107]);
    expect((await owner("todo.get", { todo })).todo).toMatchObject({ turns: 2, stalls: 0 });
  });
});
