import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PLATFORMS, withChat } from "../../chat/harness.ts";
import { shell } from "../../support/cli.ts";
import { refused } from "./harness.ts";

const world = withChat();
const CHORE = "id: chore\ninputs:\n  what:\nstages:\n  go:\n    title: Do {{what}}\n    instructions: Go.\n";

describe.each(PLATFORMS)("in %s", (on) => {
  test("an owner lists, shows, checks, starts and stops lanes, and accepts a lesson", async () => {
    const { owner, builder, person, channels } = await world.newGoal(on);
    const say = async (text: string, who = owner) => (await world[on].say(text, who[on], channels[on])).text;
    expect(await say("lane list")).toContain("auto-research — Propose");
    expect(await say("Lane show Benchmark")).toContain("cases (required)");
    expect(await say(`lane check\n\`\`\`yaml\n${CHORE}\`\`\``)).toContain("chore has no mistakes");
    expect(await say(`lane check \`\`\`${CHORE.replace("title", "titel")}\`\`\``)).toMatch(
      /Line 6: .*Did you mean "title"/,
    );
    expect(await say("lane start content-ops cats")).toContain("name=value");
    expect(await say("lane start content-opps")).toContain('Did you mean "content-ops"');
    await say("lane start content-ops", await person("member"));
    expect((await owner("todo.list")).todos).toEqual([]);

    const [run] = /run_\w+/.exec(await say("lane start content-ops topic=“why a=b” channel=the blog"));
    expect((await owner("lane.get", { run })).run.inputs).toMatchObject({ topic: "why a=b", channel: "the blog" });
    expect(await say("lane status")).toContain("content-ops: running, sources");
    await say(`lane stop ${run}`);
    expect((await owner("lane.get", { run })).run.status).toBe("stopped");

    await owner("lesson.enable", { agents: [builder.id] });
    const { gate } = await builder("gate.ask", { question: "Go?" });
    await owner("gate.answer", { gate: gate.id, option: "reject", comment: "Not on Fridays" });
    const [lesson] = /lesson_\w+/.exec(await say("lessons"));
    await say(`lesson edit ${lesson} Never on Fridays`);
    expect(await say(`lesson accept ${lesson}`)).toContain("Never on Fridays (accepted)");
  });
});

test("from a shell, a lane file is checked, started, saved and printed", async () => {
  const { owner } = await world.app.newGoal();
  const loopgate = shell({ LOOPGATE_URL: world.app.url, LOOPGATE_TOKEN: owner.token });
  writeFileSync(join(loopgate.cwd, "bad.yaml"), CHORE.replace("{{what}}", "{{wat}}"));
  writeFileSync(join(loopgate.cwd, "chore.yaml"), Buffer.from(`\uFEFF${CHORE.replaceAll("\n", "\r\n")}`, "utf16le"));

  expect(await loopgate("lane check bad.yaml")).toMatchObject({
    code: 1,
    out: expect.stringMatching(/^bad.yaml:6: .*"what"/),
  });
  expect(await loopgate("lane start bad.yaml what=x")).toMatchObject({
    code: 2,
    err: expect.stringContaining("line 6"),
  });
  expect(await loopgate("lane check chore.yaml")).toMatchObject({ code: 0 });
  expect((await loopgate("lane start chore.yaml", "what=a, b=c")).out).toContain("Do a, b=c");
  await loopgate("lane save chore.yaml");
  expect((await loopgate("lane start --lane chore --inputs what=more --json")).json().todos[0].title).toBe("Do more");
  expect((await loopgate("lane list")).out).toMatch(/^chore/m);
  expect((await loopgate("lane show chore --yaml")).out).toBe(CHORE.trimEnd());
});

test("without a webhook secret, nothing is taken from GitHub and connecting says what to set", async () => {
  const { owner } = await world.app.newGoal();
  await refused(owner("github.connect", { repository: "acme/app" }), "not_configured", "GITHUB_WEBHOOK_SECRET");
  const headers = { "x-hub-signature-256": `sha256=${"0".repeat(64)}` };
  expect((await fetch(`${world.app.url}/github/events`, { method: "POST", headers, body: "{}" })).status).toBe(401);
});
