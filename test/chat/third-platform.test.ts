import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { pager, pages } from "./pager/index.ts";

let app;
beforeAll(async () => {
  // Operations read the list as they load, so the service is loaded afresh once the line is in it.
  vi.resetModules();
  const { PLATFORMS } = await import("../../src/chat/platforms.ts");
  PLATFORMS.push(pager);
  const { startTestService } = await import("../support/service.ts");
  app = await startTestService({ env: { LOOPGATE_PAGER_KEY: "key" } });
});
afterAll(async () => {
  await app.stop();
  vi.resetModules();
});

async function send(user, interaction) {
  const response = await fetch(`${app.url}/pager/hook`, {
    method: "POST",
    headers: { "x-pager-key": "key", "content-type": "application/json" },
    body: JSON.stringify({ id: randomUUID(), user, ...interaction }),
  });
  return response.json();
}
const say = (user, text) => send(user, { kind: "command", channel: "room-9", text });
const cardsIn = (channel) => [...pages.values()].filter((page) => page.channel === channel).map(({ card }) => card);

async function goalOwnedBy(user) {
  const made = await app.newGoal();
  const { code } = await made.owner("person.link");
  expect((await say(user, `link ${code}`)).text).toContain("Linked");
  return { ...made, builder: await made.agent() };
}

test("a platform added by one folder and one line gets a gate's card, and a press on it answers the gate", async () => {
  const { owner, builder } = await goalOwnedBy("first");
  const { binding } = await owner("channel.bind", { platform: "pager", channel: "room-1" });
  expect(binding).toMatchObject({ platform: "pager", channel: "room-1" });
  const { gate } = await builder("gate.ask", { question: "Ship it?" });
  await app.runJobs();

  const [card, ...others] = cardsIn("room-1");
  expect(others).toEqual([]);
  expect(card.blocks[0].text).toBe("Ship it?");
  const { intent } = card.blocks.flatMap(({ buttons }) => buttons ?? []).find(({ label }) => label === "Approve");

  expect(await send("stranger", { kind: "press", intent })).toMatchObject({ failed: true });
  expect((await send("first", { kind: "press", intent })).text).toBe("You chose “Approve”.");
  const { answer } = (await builder("gate.get", { gate: gate.id })).gate;
  expect(answer).toMatchObject({ by: owner.id, option: "approve", via: "pager" });
  await app.runJobs();
  expect(cardsIn("room-1").map(({ title }) => title)).toEqual([expect.stringMatching(/^Approved/)]);
});

test("it also gets direct messages, commands, its own words in refusals and a line in doctor", async () => {
  const { owner, builder } = await goalOwnedBy("second");
  await builder("gate.ask", { question: "Is anyone there?" });
  await app.runJobs();
  expect(cardsIn("second").map(({ blocks }) => blocks[0].text)).toEqual(["Is anyone there?"]);
  expect((await say("second", "whoami")).text).toContain("Linked accounts: Pager");
  await expect(owner("channel.bind", { platform: "pager", channel: "#ops" })).rejects.toThrow("a Pager id like room-1");
  const checks = await Promise.all(app.service.features.map(async (feature) => (await feature.checks?.()) ?? []));
  expect(checks.flat()).toContainEqual(expect.objectContaining({ name: "Pager key", status: "ok" }));
});

test("in chat's code, only a platform's own folder and the list name it", () => {
  const files = readdirSync("src/chat", { recursive: true, encoding: "utf8" }).filter((file) =>
    /^(?!slack|lark).*\.ts$/.test(file),
  );
  expect(files.filter((file) => /slack|lark/i.test(readFileSync(`src/chat/${file}`, "utf8")))).toEqual([
    "platforms.ts",
  ]);
});
