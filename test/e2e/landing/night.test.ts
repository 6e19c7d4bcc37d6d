/** The whole chain, with real hosts and a scripted model. The owner does nothing but press buttons. */
import { execFileSync } from "node:child_process";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { startLark } from "../../support/lark/index.ts";
import { git, scratchFolder } from "../../support/scratch.ts";
import { startTestService } from "../../support/service.ts";
import { startSlack } from "../../support/slack/index.ts";
import { claudeCode } from "../support/claude-code.ts";
import { codex } from "../support/codex.ts";
import { offline } from "../support/hosts.ts";
import { DONE, soon } from "../support/project.ts";
import { filesAt, landingStory, leftoversIn } from "./support.ts";

const menu = (...drinks) => ({
  write: "menu.js",
  content: `module.exports = ${JSON.stringify(["water", ...drinks])};\n`,
});
const testThat = (name, claim) => ({
  write: `${name}.test.js`,
  content: `const menu = require("./menu.js");\nrequire("node:assert").ok(${claim});\n`,
});
const SHOP = { "menu.js": menu().content, "water.test.js": testThat("water", 'menu.includes("water")').content };

/** What the model writes for each todo, given its prompt. */
const WORK = {
  "Add tea": () => [menu("tea"), testThat("tea", 'menu.includes("tea")')],
  "Add coffee": (prompt) => [
    prompt.includes("Resolve the conflicts") ? menu("tea", "coffee") : menu("coffee"),
    testThat("coffee", 'menu.includes("coffee")'),
  ],
  "Keep the menu short": (prompt) => [
    testThat("short", prompt.includes("merged with main") ? "menu.length < 9" : "menu.length < 2"),
  ],
  "Count the drinks": () => [menu("tea", "coffee"), testThat("count", "menu.length === 3")],
};

function model() {
  let steps = [];
  return Array(100).fill(({ latest }) => {
    const title = Object.keys(WORK).find((one) => new RegExp(`# Todo \\w+: ${one}`).test(latest));
    if (title) steps = [...WORK[title](latest), DONE];
    return steps.shift() ?? { say: "It is done, and has a test." };
  });
}

async function serviceWith(platform) {
  const loopgate = await startTestService({ env: platform.env, worker: true });
  onTestFinished(() => loopgate.stop().then(() => platform.close()));
  platform.deliverTo(loopgate.url);
  return loopgate;
}

test("two hosts in clones that cannot push do four todos, and origin's main gets all of the work, green at every step", async () => {
  const slack = await startSlack({ rateLimits: false });
  const story = await landingStory(await serviceWith(slack), SHOP, { slack_user_id: "U0OWNER" });
  const { owner, agent, addTodo, clone, start, startLander, ended, origin, moves, landerClone } = story;
  await owner("channel.bind", { platform: "slack", channel: "C0TEAM" });
  const add = (title, host, depends_on = []) =>
    addTodo({ title, capabilities: [host.name], depends_on, check: "tests", review: "person" });
  const [tea, coffee] = [await add("Add tea", claudeCode), await add("Add coffee", codex)];
  const short = await add("Keep the menu short", codex);
  await add("Count the drinks", claudeCode, [tea, coffee]);

  const check = `tests=${process.execPath} --test`;
  const clones = [clone({ mayPush: false }), clone({ mayPush: false })];
  const running = [startLander(["--push"], { check })];
  for (const [n, host] of [claudeCode, codex].entries()) {
    const place = {
      cwd: clones[n],
      agent: await agent({ capabilities: [host.name] }),
      env: (await offline(host, model())).env,
    };
    running.push(start(["run", "--host", host.name, "--check", check], place));
  }
  onTestFailed(() => console.error(running.map(({ output }) => output()).join("\n\n")));

  const toAccept = () => slack.cards("C0TEAM").filter(({ buttons }) => buttons.includes("Accept"));
  const accept = (title) =>
    slack.press(
      toAccept().find(({ text }) => text.includes(title)),
      "Accept",
      "U0OWNER",
    );
  const landed = async () => (await owner("change.list")).landed_total;
  // The night's work waits for the morning.
  await soon(toAccept).toHaveLength(3);
  expect([moves(), toAccept().every(({ text }) => text.includes(".test.js"))]).toEqual([[], true]);
  await accept("Add tea");
  await soon(landed).toBe(1);
  await expect
    .poll(
      async () => {
        for (const card of toAccept()) await slack.press(card, "Accept", "U0OWNER");
        return landed();
      },
      { timeout: 240_000, interval: 500 },
    )
    .toBe(4);

  const { events } = await owner("event.list", { type: "change.failed" });
  expect(events.map(({ todo, data }) => [todo, data.cause])).toEqual(
    expect.arrayContaining([
      [coffee, "conflict"],
      [short, "check"],
    ]),
  );
  expect(git(origin, "show", "main:menu.js")).toBe(menu("tea", "coffee").content.trim());
  expect(filesAt(origin)).toEqual([
    "coffee.test.js",
    "count.test.js",
    "menu.js",
    "short.test.js",
    "tea.test.js",
    "water.test.js",
  ]);
  expect(moves()).toHaveLength(4);
  for (const commit of moves()) {
    const folder = scratchFolder();
    git(origin, `--work-tree=${folder}`, "checkout", "--quiet", commit, "--", ".");
    execFileSync(process.execPath, ["--test"], { cwd: folder, env: {} });
  }
  await soon(() =>
    slack.cards("C0TEAM").filter(({ text }) => /All done/.test(text) && /landed on main/i.test(text)),
  ).toHaveLength(1);

  await owner("goal.close");
  for (const one of running) await ended(one);
  expect([...clones, landerClone].flatMap(leftoversIn)).toEqual([]);
  expect(git(origin, "for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
}, 500_000);

test("on Lark, a press lands a change, from its review or from the lander's question", async () => {
  const lark = await startLark({ rateLimits: false });
  const story = await landingStory(await serviceWith(lark), undefined, { lark_open_id: "ou_owner" });
  const { owner, handIn, startLander, origin } = story;
  await owner("channel.bind", { platform: "lark", channel: "oc_team" });
  await handIn("echo a > reviewed.txt");
  await handIn("echo b > unreviewed.txt", { review: null });
  startLander(["--push"]);

  for (const [file, button] of [
    ["reviewed.txt", "Accept"],
    ["unreviewed.txt", "Land it"],
  ]) {
    const card = () =>
      lark.cards("oc_team").find(({ text, buttons }) => text.includes(file) && buttons.includes(button));
    await soon(card).toBeDefined();
    expect(filesAt(origin)).not.toContain(file);
    await lark.press(card(), button, "ou_owner");
    await soon(() => filesAt(origin)).toContain(file);
  }
});
