import { expect, onTestFinished, test } from "vitest";
import { shell } from "../support/cli.ts";
import { hasRedis } from "../support/database.ts";
import { freePort, startRedis } from "../support/servers.ts";
import { startTestService } from "../support/service.ts";
import { PLATFORMS, withChat } from "./harness.ts";

const world = withChat({ transport: "socket" });
const doctor = (app = world.app) => shell({ LOOPGATE_URL: app.url, LOOPGATE_TOKEN: app.service.adminToken })("doctor");

test("with all in order, every check passes, and only the admin may ask", async () => {
  const { owner, channels } = await world.newGoal(PLATFORMS);
  await world.settle();
  await expect.poll(async () => (await doctor()).code).toBe(0);
  const { out } = await doctor();
  const names = [
    "Database",
    "Redis",
    "Jobs",
    "Slack token",
    "Slack scopes",
    "Slack Socket Mode",
    "Lark credentials",
    "Lark permissions",
  ];
  for (const name of [...names, "Lark long connection", `Slack ${channels.slack}`, `Lark ${channels.lark}`]) {
    expect(out).toContain(`ok    ${name}`);
  }
  await expect(owner("service.check")).rejects.toMatchObject({ status: 403 });
});

test("a missing scope and a bad token are each named with their fix, and no secret is printed", async () => {
  const scopes = [world.slack.workspace.scopes, world.lark.tenant.scopes];
  const taken = scopes.map((list) => list.splice(1, 1)[0]);
  const lacking = await doctor();
  expect(lacking.code).toBe(1);
  for (const scope of taken) expect(lacking.out).toMatch(new RegExp(`FAIL.*Missing: ${scope}.\\n +Fix: Add`));
  for (const [at, list] of scopes.entries()) list.push(taken[at]);

  for (const on of PLATFORMS) world[on].revoke();
  const { out } = await doctor();
  for (const on of PLATFORMS) world[on].revoke(false);
  expect(out).toMatch(/FAIL {2}Slack token: .*token_revoked.*\n +Fix: .*SLACK_BOT_TOKEN/);
  expect(out).toMatch(/FAIL {2}Lark credentials: .*\n +Fix: .*LARK_APP_SECRET/);
  expect(out).not.toMatch(/xoxb-stand-in|stand-in-app-secret/);
});

test("doctor notices that no jobs run, and restarts a channel that has been mended", async () => {
  const { builder, channels, cards } = await world.newGoal("slack");
  world.slack.kick(channels.slack, "is_archived");
  await builder("gate.ask", { question: "Anyone?" });
  await world.shift(90);
  expect((await doctor()).out).toMatch(/FAIL {2}Jobs[^]*is_archived.*\n +Fix: Unarchive/);
  expect(await cards()).toEqual([]);
  await world.slack.invite(channels.slack, { quietly: true });
  expect((await doctor()).out).toContain("being tried again");
  expect(await cards()).toHaveLength(1);
});

test.skipIf(!hasRedis)("a Redis that is down, and a channel on a platform that is not set up, are named", async () => {
  const redis = await startRedis();
  const app = await startTestService({ env: { REDIS_URL: redis.url } });
  onTestFinished(() => app.stop().then(() => redis.remove()));
  await (await app.newGoal()).owner("channel.bind", { platform: "slack", channel: "C0TEAM" });
  expect((await doctor(app)).out).toContain("ok    Redis: Answers");
  await redis.stop();
  expect((await doctor(app)).out).toMatch(
    /FAIL {2}Redis[^]*FAIL {2}Slack C0TEAM.*not set up.*\n +Fix: Set SLACK_BOT_TOKEN/,
  );
});

test("a service that is not running is the finding", async () => {
  const away = { url: `http://127.0.0.1:${await freePort()}`, service: world.app.service };
  expect(await doctor(away)).toMatchObject({
    code: 1,
    out: expect.stringMatching(/^FAIL {2}Service.*\n +Fix: Run `loopgate serve`/),
  });
});
