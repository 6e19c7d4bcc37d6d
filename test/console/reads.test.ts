import { afterAll, beforeAll, expect, test } from "vitest";
import { startTestService } from "../support/service.ts";
import { startSlack } from "../support/slack/index.ts";

let world;
let slack;
beforeAll(async () => {
  slack = await startSlack();
  world = await startTestService({ env: slack.env });
});
afterAll(async () => {
  await world.stop();
  await slack.close();
});

const evidence = [{ summary: "Passes" }];
const questionsFor = async (person, more = {}) =>
  (await person("inbox.list", more)).gates.map(({ question }) => question);

test("the inbox holds what a person may answer, across goals, oldest first and in pages", async () => {
  const [first, second] = [await world.newGoal(), await world.newGoal()];
  const me = first.owner;
  await second.owner("member.set", { person: me.id });
  await second.owner("goal.update", { approvers: [me.id] });
  const builder = await first.agent();
  await first.addTodo({ title: "Guide", review: "person" });
  await builder("turn.finish", { turn: (await builder("turn.begin")).turn.id, outcome: "done", evidence });
  await second.owner("gate.ask", { question: "For its owner?", approvers: [second.owner.id] });
  const { gate } = await second.owner("gate.ask", {
    question: "For both?",
    approvers: [me.id, second.owner.id],
    needed: 2,
  });
  await first.owner("gate.ask", { question: "Soon?", deadline_seconds: 60 });

  const page = await me("inbox.list", { limit: 2 });
  expect(page).toMatchObject({ total: 3, gates: [{ kind: "review", todo_title: "Guide" }, { question: "For both?" }] });
  expect(await questionsFor(me, { cursor: page.next_cursor })).toEqual(["Soon?"]);

  await me("gate.answer", { goal: second.goal, gate: gate.id, option: "approve" });
  await world.shift(61);
  expect(await questionsFor(me)).toEqual(['Accept the work on "Guide"?']);
  expect(await questionsFor(second.owner)).toEqual(["For its owner?", "For both?"]);
});

test("a goal's health says what it is doing, and why", async () => {
  const { owner, agent, addTodo } = await world.newGoal({ quota: { slots: 1 }, repair_after_turns: 2 });
  const health = () => owner("goal.health").then(({ health: { state, reason } }) => `${state} ${reason}`);
  expect(await health()).toBe("idle no_agents");
  const builder = await agent();
  expect(await health()).toBe("idle nothing_to_do");
  await addTodo({ title: "Stuck" });
  expect(await health()).toBe("idle todo_ready");
  const { turn } = await builder("turn.begin");
  expect(await health()).toBe("working turns_open");
  await builder("turn.finish", { turn: turn.id, outcome: "no_progress" });
  expect(await health()).toBe("throttled quota_exhausted");
  await owner("goal.update", { quota: { slots: 9 } });
  await builder("turn.finish", { turn: (await builder("turn.begin")).turn.id, outcome: "no_progress" });
  expect((await owner("goal.health")).health).toMatchObject({
    state: "spinning",
    spinning: { title: "Stuck", stalls: 2 },
  });
  await builder("turn.finish", { turn: (await builder("turn.begin")).turn.id, outcome: "continue", evidence });
  await builder("turn.begin");
  const { gate } = await builder("gate.ask", { question: "Go on?" });
  expect(await health()).toBe("waiting gate_open");
  await owner("gate.answer", { gate: gate.id, option: "reject" });
  expect(await health()).toBe("waiting blocked");
  await owner("gate.ask", { question: "Stop all?", blocks: "goal" });
  expect(await health()).toBe("waiting goal_gated");
  await owner("goal.pause");
  expect(await health()).toBe("paused goal_paused");
  await owner("goal.close");
  expect(await health()).toBe("closed goal_closed");
});

test("quota over time rises with each turn, falls as it leaves the window, and ends at the present use", async () => {
  const { owner, agent, addTodo } = await world.newGoal({ quota: { window_seconds: 3600 } });
  const builder = await agent();
  await addTodo();
  for (const usd of [0.1, 0.2, 0.4]) {
    await builder("turn.finish", { turn: (await builder("turn.begin")).turn.id, outcome: "continue", usd });
    await world.shift(1500);
  }
  const levels = async (span_seconds) =>
    (await owner("quota.history", { span_seconds })).points
      .map(({ usd }) => usd)
      .filter((usd, index, all) => usd !== all[index - 1]);
  expect(await levels(7200)).toEqual([0, 0.1, 0.3, 0.7, 0.6]);
  expect(await levels(1200)).toEqual([0.7, 0.6]);
  expect((await owner("goal.get")).goal.quota.usd_used).toBe(0.6);
});

test("deliveries show what arrived, with what did not first", async () => {
  const { owner } = await world.newGoal();
  await owner("channel.bind", { platform: "slack", channel: slack.channelId("team") });
  await owner("gate.ask", { question: "Arrives?" });
  await world.advance(60);
  slack.fail("chat.postMessage", "down", 100);
  await owner("gate.ask", { question: "Lost?" });
  await world.advance(60);

  const first = await owner("delivery.list", { limit: 1 });
  expect(first.deliveries).toMatchObject([
    { question: "Lost?", platform: "slack", delivered_at: null, error: expect.any(String) },
  ]);
  const { deliveries } = await owner("delivery.list", { cursor: first.next_cursor });
  expect(deliveries.filter(({ question }) => question)).toMatchObject([{ question: "Arrives?", status: "delivered" }]);
});
