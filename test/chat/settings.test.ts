import { expect, test } from "vitest";
import { readLark } from "../../src/chat/lark/settings.ts";
import { PLATFORMS } from "../../src/chat/platforms.ts";

const createClients = (env) => Promise.all(PLATFORMS.map((platform) => platform.createClient(env)));
const LARK = { LARK_APP_ID: "cli_1", LARK_APP_SECRET: "hunter2" };

test("with no settings, no platform is set up", async () => {
  expect((await createClients({})).filter(Boolean)).toEqual([]);
});

test("Lark's domain is taken as people type it", () => {
  expect(readLark({ ...LARK, LARK_DOMAIN: "Feishu" })).toMatchObject({ domain: "feishu" });
});

test.each([
  ["SLACK_BOT_TOKEN", { SLACK_SIGNING_SECRET: "hunter2" }],
  ["SLACK_SIGNING_SECRET", { SLACK_BOT_TOKEN: "xoxb-hunter2" }],
  ["SLACK_BOT_TOKEN", { SLACK_BOT_TOKEN: "xapp-hunter2", SLACK_APP_TOKEN: "xoxb-hunter2" }],
  ["LARK_APP_SECRET", { LARK_APP_ID: "cli_1" }],
  ["LARK_ENCRYPT_KEY", { ...LARK, LARK_VERIFICATION_TOKEN: "hunter2" }],
  ["LARK_DOMAIN", { ...LARK, LARK_DOMAIN: "larksuite" }],
])("a wrong %s is named in one line, with no secret (%#)", async (name, env) => {
  await expect(createClients(env)).rejects.toThrow(new RegExp(`^${name} (?!.*hunter2).*$`));
});
