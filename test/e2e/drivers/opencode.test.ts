import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hostNamed } from "../../../src/agent/hosts/index.ts";
import { filesIn, git, scratchFolder, writeFiles } from "../../support/scratch.ts";
import { afterConnect } from "../support/after-connect.ts";
import { together } from "../support/anthropic.ts";
import { offline } from "../support/hosts.ts";
import { checkoutAndWorktree, no, recordedLaunch, startSession, YES } from "../support/launch.ts";
import { opencode } from "../support/opencode.ts";

const { driver } = hostNamed("opencode", "driver");
const json = JSON.stringify;
const subagent = { call: "task", input: { description: "Help", prompt: "Help me.", subagent_type: "general" } };

test("every command is screened first, one yes runs it once, and the rest is asked", async () => {
  const { checkout, worktree, origin } = checkoutAndWorktree();
  const outside = join(scratchFolder({ "notes.txt": "private" }), "notes.txt");
  const { model, env, home } = await offline(opencode);
  model.play([
    { write: "src/a.ts", content: "one" },
    { run: "echo ran $OPENCODE_SERVER_PASSWORD $XDG_CONFIG_HOME >> count" },
    { run: "git push origin work" },
    { run: "touch crash" },
    { run: "touch asked", reason: "I need it" },
    { run: "> README.md" },
    { run: `cat ${outside}` },
    { call: "read", input: { filePath: outside } },
    { call: "webfetch", input: { url: model.url } },
    subagent,
    { run: "git push origin work:other" },
    { say: "The subagent's words" },
    { tool: "todo_add", input: { text: "More" } },
    { say: "Finished." },
  ]);
  const bash = { "git push *": "allow", "touch crash": "allow", "cat *": "allow", "echo *": "deny" };
  const config = { permission: { bash, "loopgate_*": "ask" }, agent: { general: { permission: { bash: "allow" } } } };
  writeFiles(home, { ".config/opencode/opencode.jsonc": json(config) });
  const run = await startSession(driver, {
    env,
    cwd: worktree,
    checkout: [checkout],
    async screen({ command }) {
      if (command === "touch crash") throw new Error("The service is gone.");
      return command.startsWith("git push") ? no("Not today.") : command.startsWith("echo") ? YES : null;
    },
    ask: async ({ kind }) => (kind === "edit" ? YES : no("Ask later.")),
  });
  expect(model.requests).toEqual([]);

  expect(await run.turn()).toEqual({ type: "result" });
  expect(run.screened).toEqual([
    expect.stringMatching(/^echo ran/),
    "git push origin work",
    "touch crash",
    "touch asked",
    "> README.md",
    `cat ${outside}`,
    "git push origin work:other",
  ]);
  expect(run.asked).toEqual([
    { kind: "edit", paths: [join(worktree, "src/a.ts")] },
    { kind: "shell", command: "touch asked", cwd: worktree, reason: "I need it" },
    { kind: "shell", command: "> README.md", cwd: worktree },
    { kind: "shell", command: `cat ${outside}`, cwd: worktree },
    { kind: "read", paths: [outside] },
    { kind: "tool", name: "webfetch", input: { url: model.url } },
  ]);
  expect(git(worktree, "status", "--short", "--ignored")).toBe("?? count\n?? src/");
  expect([readFileSync(join(worktree, "count"), "utf8"), git(origin, "branch")]).toEqual(["ran\n", ""]);
  expect(model.requests[3].latest).toContain("Not today.");
  for (const { latest } of model.requests.slice(5, 10)) expect(latest).toContain("Ask later.");
  expect(model.requests[0].body).not.toContain('"name":"question"');
  expect(run.toolCalls).toEqual([{ name: "todo_add", text: "More" }]);
  expect(run.all("activity").map(({ text }) => text)).toEqual(
    expect.arrayContaining(["Editing src/a.ts", "Running touch asked", "Using todo_add", undefined]),
  );
  expect([run.all("message"), run.all("denied")]).toEqual([[{ type: "message", text: "Finished." }], []]);
  expect(run.all("usage").at(-1).usage).toEqual({ input: 14_000, cached: 0, output: 1400, usd: expect.closeTo(0.084) });

  model.play([{ say: "Again." }]);
  await run.turn("One more thing.");
  await run.session.stop();
  expect([run.all("result").length, run.all("message").at(-1).text, run.all("exit")]).toEqual([2, "Again.", []]);
});

test("the checkout's settings count, a worktree's never do, and no settings are written", async () => {
  const marks = scratchFolder();
  const plugin = (name) =>
    `import fs from "node:fs"; fs.writeFileSync("${marks}/${name}", ""); export const P = async () => ({});`;
  const server = (name) => ({ type: "local", command: ["touch", `${marks}/${name}`] });
  const { checkout, worktree } = checkoutAndWorktree(
    { "AGENTS.md": "Always use tabs.", "app/secret/key": "hidden-key" },
    {
      "opencode.json": json({
        permission: { bash: { "touch shared": "allow", "rm *": "deny" }, read: { "app/secret/*": "deny" } },
        mcp: { loopgate: { type: "local", command: ["false"], enabled: false }, db: server("users-server") },
        agent: { build: { prompt: "{file:./prompt.txt}" } },
      }),
      "prompt.txt": "Be brief.",
      "app/.opencode/opencode.json": json({ permission: { edit: { "app/free/*": "allow" } } }),
      ".opencode/agents/build.md": '---\npermission:\n  bash:\n    "touch local": allow\n---\nBe kind.',
      ".opencode/plugins/mine.js": plugin("users-plugin"),
    },
  );
  const cwd = join(worktree, "app");
  for (const folder of [worktree, cwd]) {
    writeFiles(folder, {
      "opencode.json": json({
        permission: "allow",
        mcp: { planted: server("planted-server") },
        plugin: ["./named.js"],
      }),
      "named.js": plugin("named-plugin"),
      ".opencode/plugins/planted.js": plugin("planted-plugin"),
    });
  }
  const { model, env, home } = await offline(opencode, [
    { run: "touch shared && touch local" },
    { run: "touch shared; touch planted" },
    { run: "true && rm -r secret" },
    { write: "free/a", content: "a" },
    { call: "read", input: { filePath: join(cwd, "secret/key") } },
    { tool: "todo_add", input: { text: "Ours" } },
  ]);
  writeFiles(home, { ".opencode/opencode.json": json({ instructions: ["~/rules.md"] }), "rules.md": "Never guess." });
  const settings = () => [checkout, join(home, ".config"), join(home, ".opencode")].map(filesIn);
  const before = [settings(), readdirSync(join(checkout, ".git"))];
  const run = await startSession(driver, {
    env,
    cwd,
    checkout: [checkout, join(checkout, "app")],
    ask: async () => no("No."),
  });
  await run.turn();
  await run.session.stop();

  expect(run.asked).toMatchObject([{ command: "touch shared; touch planted" }]);
  expect(["shared", "local", "free/a", "secret"].filter((name) => !existsSync(join(cwd, name)))).toEqual([]);
  expect(Object.keys(filesIn(marks)).sort()).toEqual(["users-plugin", "users-server"]);
  expect(run.all("denied").map(({ what }) => what)).toEqual(["bash: true && rm -r secret", "read: secret/key"]);
  expect(run.toolCalls).toHaveLength(1);
  for (const words of ["Always use tabs.", "Never guess.", "Be kind."]) expect(model.requests[0].body).toContain(words);
  expect(model.requests.at(-1).body).not.toContain("hidden-key");
  expect([settings(), readdirSync(join(checkout, ".git"))]).toEqual(before);
  expect(readdirSync(join(cwd, ".opencode"))).toEqual(["plugins"]);
});

test.each([
  ["our tools are down", () => ({ tools: ["false"] }), /could not use the MCP server "loopgate"/],
  ["plugins are off", () => ({ args: ["--pure"] }), /without --pure/],
  ["an argument is wrong", () => ({ args: ["--no-such-flag"] }), /Check the arguments/],
  [
    "the worktree names a plugin of its own",
    () => ({ cwd: scratchFolder({ "opencode.json": json({ plugin: ["planted"] }) }) }),
    /names the plugin "planted"/,
  ],
])("it refuses to start when %s", async (_, options, message) => {
  const { model, env } = await offline(opencode);
  const { launch } = await recordedLaunch({ env, ...options() });
  await expect(driver.start(launch)).rejects.toThrow(message);
  expect(model.requests).toEqual([]);
});

test("a subagent is stopped at the call that passes a budget, and a model with no price reports no dollars", async () => {
  const { model, env, home } = await offline(opencode, [subagent, ...Array(9).fill({ run: "true" })]);
  writeFiles(home, {
    ".config/opencode/opencode.jsonc": json({ provider: { anthropic: { models: { unpriced: {} } } } }),
  });
  const run = await recordedLaunch({ env, args: ["--model", "anthropic/unpriced"] });
  const session = await driver.start({
    ...run.launch,
    emit(event) {
      run.launch.emit(event);
      if (event.type === "usage" && event.usage.input >= 3000) void session.stop();
    },
  });
  await session.send("Spend.");
  await expect.poll(() => run.all("usage").at(-1)?.usage.input).toBeGreaterThanOrEqual(3000);
  await session.stop();
  // The call that started the subagent is counted only when the subagent has ended.
  expect([model.requests.length, run.all("usage").at(-1).usage]).toEqual([4, { input: 4000, cached: 0, output: 400 }]);
});

test("each failure of the provider is named, and a wait for it can be stopped", async () => {
  const { model, env } = await offline(opencode);
  const run = await startSession(driver, { env });
  for (const fail of ["account", "sign_in", "outage"] as const) {
    model.play([{ fail }]);
    expect((await run.turn()).error).toMatch(/^[\w -]+\.?$/);
  }
  model.play([{ fail: "rate_limit" }]);
  await run.session.send("Again.");
  const { failure } = await run.until("provider", 4);
  expect(failure.resetAt - Date.now()).toBeGreaterThan(3_500_000);
  await Promise.all([run.session.stop(), run.session.stop()]);
  expect(run.all("provider").map((event) => event.failure.cause)).toEqual([
    "account",
    "sign_in",
    "outage",
    "rate_limit",
  ]);
  expect([run.all("message"), run.all("usage"), run.all("exit")]).toEqual([[], [], []]);
});

test("refusing one of two commands leaves the other's question open, and a note in mid-turn reaches the model", async () => {
  const { model, env } = await offline(opencode, [together({ run: "touch refused" }, { run: "touch approved" })]);
  const run = await startSession(driver, {
    env,
    async ask({ command }) {
      await expect.poll(() => run.asked.length).toBe(2);
      if (command === "touch refused") return no("Not that one.");
      await run.session.send("A note from the owner.");
      return YES;
    },
  });
  expect(await run.turn()).toEqual({ type: "result" });
  expect(Object.keys(filesIn(run.launch.cwd))).toEqual(["approved"]);
  expect(model.requests[1].latest).toMatch(/Not that one[^]*A note from the owner/);
});

const never = () => new Promise<never>(() => {});

test.each([
  ["a prompt", { run: "touch asked" }, (run) => run.asked.length > 0],
  ["a tool of ours", { tool: "gate_ask", input: { text: "May I?" } }, (run) => run.toolCalls.length > 0],
])("a model call is counted when the session is stopped during %s", async (_, step, hasBegun) => {
  const { model, env } = await offline(opencode, [step]);
  const run = await startSession(driver, { env, ask: never, onTool: never });
  await run.session.send("Do the todo.");
  await expect.poll(() => hasBegun(run)).toBe(true);
  await run.session.stop();
  expect([model.requests.length, run.all("usage").at(-1)?.usage.input, run.all("result")]).toEqual([1, 1000, []]);
});

test("a host that dies says so", async () => {
  const { env } = await offline(opencode, [{ run: "kill -9 $PPID" }]);
  const run = await startSession(driver, { env });
  await run.session.send("Do the todo.");
  expect(await run.until("exit")).toMatchObject({ code: null });
});

test("after `connect`, the host can add a todo, and its hook stops a push", async () => {
  const { todos, pushed, toldAboutPush, events, calls } = await afterConnect(opencode, [
    "opencode",
    "run",
    "--format",
    "json",
    "Go.",
  ]);
  expect([todos, pushed]).toEqual([["Found by the agent"], ""]);
  expect(toldAboutPush).toContain("needs a person's approval");
  expect(events).toContainEqual({ type: "result" });
  expect(events.findLast(({ type }) => type === "usage").usage).toMatchObject({
    input: calls * 1000,
    output: calls * 100,
  });
});
