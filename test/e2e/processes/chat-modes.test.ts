import { Redis } from "ioredis";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { POST } from "../../chat/harness.ts";
import { freshDatabase, hasMode, MODES } from "../../support/database.ts";
import { startLark } from "../../support/lark/index.ts";
import { spawnService } from "../../support/process.ts";
import { startRedis } from "../../support/servers.ts";
import { caller } from "../../support/service.ts";
import { startSlack } from "../../support/slack/index.ts";

describe.each(MODES)("the started service, %s", (mode) => {
  let chats;
  let database;
  let redis;
  let service;

  beforeAll(async () => {
    if (!hasMode[mode]) return;
    chats = [await startSlack(), await startLark()];
    database = await freshDatabase(mode);
    // This Redis gets flushed, so it is not the one that other tests share.
    redis = mode === "redis" ? await startRedis() : undefined;
    service = await spawnService({
      ...database.env,
      ...(redis && { REDIS_URL: redis.url }),
      ...chats[0].env,
      ...chats[1].env,
    });
    for (const chat of chats) chat.deliverTo(service.url);
  });
  afterAll(async () => {
    await service?.stop();
    await Promise.all([...(chats ?? []).map((chat) => chat.close()), redis?.remove(), database?.drop()]);
  });

  /** The contract's shortest path, as far as the agent's token. */
  async function setUp(goal, on) {
    const admin = caller(service.url, service.adminToken);
    const [slack_user_id, lark_open_id] = chats.map((chat) => chat.userId(goal));
    await admin("person.add", { id: `${goal}-owner`, slack_user_id, lark_open_id });
    await admin("goal.create", { id: goal, objective: "Ship 2.0", owners: [`${goal}-owner`] });
    for (const chat of on)
      await admin("channel.bind", { goal, platform: chat.platform, channel: chat.channelId(goal) });
    return caller(service.url, (await admin("agent.register", { id: `${goal}-builder`, goals: [goal] })).token, {
      goal,
    });
  }

  test.skipIf(!hasMode[mode]).each([
    ["slack", 0],
    ["lark", 1],
  ])("on %s, a press releases the waiting agent and updates the card", async (goal, index) => {
    const chat = chats[index];
    const cards = () => chat.cards(chat.channelId(goal));
    const agent = await setUp(goal, [chat]);
    const { gate } = await agent("gate.ask", { question: "Publish 2.0.0 to the registry?" });
    const waiting = agent("gate.get", { gate: gate.id, wait_seconds: 60 });
    await expect.poll(cards).toMatchObject([{ buttons: ["Approve", "Reject"] }]);

    expect(await chat.press(cards()[0], "Approve", chat.userId(goal))).toMatchObject({ status: 200 });
    expect((await waiting).gate.answer).toMatchObject({ option: "approve", by: `${goal}-owner`, via: chat.platform });
    await expect
      .poll(cards)
      .toMatchObject([{ buttons: [], text: expect.stringContaining(`${goal}-owner chose “Approve”`) }]);
  });

  test.skipIf(!hasMode[mode])(
    "with chat down, a SIGKILL, Redis flushed and a reply lost, the card still appears, once",
    async () => {
      const agent = await setUp("faults", chats);
      for (const chat of chats) chat.fail("", "down", Infinity);
      const { gate } = await agent("gate.ask", { question: "Still there?" });
      const deliveries = async () => (await agent("gate.get", { gate: gate.id })).gate.deliveries;
      await expect
        .poll(deliveries)
        .toMatchObject(Array(2).fill({ status: "pending", error: expect.stringContaining("503") }));

      await service.stop("SIGKILL");
      if (redis) {
        const client = new Redis(redis.url);
        await client.flushall().finally(() => client.disconnect());
      }
      for (const chat of chats) {
        chat.heal();
        chat.fail(POST[chat.platform], "drop");
      }
      service = await spawnService(service.env);

      await expect.poll(deliveries, { timeout: 50_000 }).toMatchObject(Array(2).fill({ status: "delivered" }));
      for (const chat of chats) expect(chat.cards(chat.channelId("faults"))).toHaveLength(1);
    },
    120_000,
  );
});
