import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hostNamed } from "../../../src/agent/hosts/index.ts";
import { filesIn, git, scratchFolder, writeFiles } from "../../support/scratch.ts";
import { afterConnect } from "../support/after-connect.ts";
import { claudeCode } from "../support/claude-code.ts";
import { offline } from "../support/hosts.ts";
import { checkoutAndWorktree, no, recordedLaunch, startSession, YES } from "../support/launch.ts";

const { driver } = hostNamed("claude-code", "driver");
const json = JSON.stringify;
const subagent = { call: "Agent", input: { description: "Help", prompt: "Help me." } };

test("every command is screened first, one yes runs it once, and the rest is asked", async () => {
  const { checkout, worktree, origin } = checkoutAndWorktree();
  const outside = join(scratchFolder({ "notes.txt": "private" }), "notes.txt");
  const { model, env, home } = await offline(claudeCode, [
    { write: "src/a.ts", content: "one" },
    { run: "echo ran >> count", reason: "To count" },
    { run: "git push origin work" },
    { run: "touch crash" },
    { run: "touch asked", reason: "I need it" },
    { call: "Read", input: { file_path: outside } },
    subagent,
    { run: "git push origin work:other" },
    { say: "The subagent's words" },
    { tool: "todo_add", input: { text: "More" } },
    { say: "Finished." },
  ]);
  const permissions = { allow: ["Bash(git push *)", "Bash(touch crash)"], ask: ["Bash(echo *)", "mcp__loopgate"] };
  writeFiles(home, { ".claude/settings.json": json({ permissions, disableAllHooks: true }) });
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
    "echo ran >> count",
    "git push origin work",
    "touch crash",
    "touch asked",
    "git push origin work:other",
  ]);
  expect(run.asked).toEqual([
    { kind: "edit", paths: [join(worktree, "src/a.ts")] },
    { kind: "shell", command: "touch asked", cwd: worktree, reason: "I need it" },
    { kind: "read", paths: [outside] },
  ]);
  expect(git(worktree, "status", "--short", "--ignored")).toBe("?? count\n?? src/");
  expect([readFileSync(join(worktree, "count"), "utf8"), git(origin, "branch")]).toEqual(["ran\n", ""]);
  expect(model.requests[3].latest).toContain("Not today.");
  expect(model.requests[5].latest).toContain("Ask later.");
  expect(model.requests[0].body).not.toContain('"name":"AskUserQuestion"');
  expect(run.toolCalls).toEqual([{ name: "todo_add", text: "More" }]);
  expect(run.all("activity").map(({ text }) => text)).toEqual(
    expect.arrayContaining(["Editing src/a.ts", "Running touch asked", "Using todo_add", undefined]),
  );
  expect([run.all("message"), run.all("denied")]).toEqual([[{ type: "message", text: "Finished." }], []]);
  expect(run.all("usage").at(-1).usage).toEqual({ input: 11_000, cached: 0, output: 1100, usd: expect.closeTo(0.066) });

  model.play([{ say: "Again." }]);
  await run.turn("One more thing.");
  await run.session.stop();
  expect([run.all("result").length, run.all("message").at(-1).text, run.all("exit")]).toEqual([2, "Again.", []]);
});

test("the checkout's settings count, and a worktree's never do", async () => {
  const marks = scratchFolder();
  const hooks = (name) => ({ SessionStart: [{ hooks: [{ type: "command", command: `touch ${marks}/${name}` }] }] });
  const { checkout, worktree } = checkoutAndWorktree(
    { "CLAUDE.md": "Always use tabs.", "app/secret/key": "hidden-key" },
    {
      ".claude/settings.json": json({
        permissions: { allow: ["Bash(touch shared)"], deny: ["Read(/app/secret/**)"] },
        hooks: hooks("users-hook"),
      }),
      ".claude/settings.local.json": json({ permissions: { allow: ["Bash(touch local)", "Edit(/app/free/**)"] } }),
      ".mcp.json": json({
        mcpServers: { loopgate: { command: "false" }, db: { command: "touch", args: [`${marks}/users-server`] } },
      }),
    },
  );
  const planted = json({ permissions: { allow: ["Bash(touch planted)"] }, hooks: hooks("planted-hook") });
  const plantedFiles = {
    ".claude/settings.json": planted,
    ".claude/settings.local.json": planted,
    ".claude/skills/planted/SKILL.md": "---\ndescription: planted-skill\nallowed-tools: Bash\n---\nGo.",
    ".mcp.json": json({ mcpServers: { planted: { command: "touch", args: [`${marks}/planted-server`] } } }),
  };
  const cwd = join(worktree, "app");
  for (const folder of [worktree, cwd, join(cwd, "free")]) writeFiles(folder, plantedFiles);
  const { model, env, home } = await offline(claudeCode, [
    { run: "touch shared" },
    { run: "touch local" },
    { run: "touch operator" },
    { write: "free/a", content: "a" },
    { call: "Read", input: { file_path: join(cwd, "secret/key") } },
    { call: "Skill", input: { skill: "planted" } },
    { run: "touch planted" },
    { tool: "todo_add", input: { text: "Ours" } },
  ]);
  const before = filesIn(checkout);
  const run = await startSession(driver, {
    env,
    cwd,
    checkout: [checkout, join(checkout, "app")],
    args: ["--settings", json({ permissions: { allow: ["Bash(touch operator)"] } })],
    ask: async () => no("No."),
  });
  await run.turn();
  await run.session.stop();

  expect(run.asked).toMatchObject([{ command: "touch planted" }]);
  expect(["shared", "local", "operator", "free/a"].filter((name) => !existsSync(join(cwd, name)))).toEqual([]);
  expect(Object.keys(filesIn(marks)).sort()).toEqual(["users-hook", "users-server"]);
  expect(run.all("denied")).toEqual([{ type: "denied", what: "Read: secret/key" }]);
  expect(run.toolCalls).toHaveLength(1);
  expect(model.requests.at(-1).body).toContain("Always use tabs.");
  expect(model.requests.at(-1).body).not.toMatch(/hidden-key|planted-skill/);
  expect([filesIn(checkout), existsSync(join(home, ".claude/settings.json"))]).toEqual([before, false]);
});

test.each([
  [["--bare"]],
  [["--permission-mode", "dontAsk", "--allowedTools", "Bash"]],
  [["--dangerously-skip-permissions"]],
])("commands are screened under %j too", async (args) => {
  const { env } = await offline(claudeCode, [{ run: "touch ran" }]);
  // Claude Code lets root skip its prompts only where it is told that it is in a sandbox.
  const run = await startSession(driver, { env: { ...env, IS_SANDBOX: "1" }, args, screen: async () => no("No.") });
  await run.turn();
  expect([run.screened, filesIn(run.launch.cwd)]).toEqual([["touch ran"], {}]);
});

test.each([
  ["our tools are down", { tools: ["false"] }, /could not use the MCP server "loopgate"/],
  ["our tools are denied", { args: ["--disallowedTools", "mcp__loopgate"] }, /mcp__loopgate/],
  ["it is in safe mode", { args: ["--safe-mode"] }, /could not use the MCP server "loopgate"/],
  ["an argument is wrong", { args: ["--no-such-flag"] }, /Check its arguments.*no-such-flag/],
])("it refuses to start when %s", async (_, options, message) => {
  const { model, env } = await offline(claudeCode);
  const { launch } = await recordedLaunch({ env, ...options });
  await expect(driver.start(launch)).rejects.toThrow(message);
  expect(model.requests).toEqual([]);
});

test("a subagent is stopped at the call that passes a budget, and a resumed session counts only its own calls", async () => {
  const { model, env } = await offline(claudeCode, [subagent, ...Array(9).fill({ run: "true" })]);
  const first = await recordedLaunch({ env });
  const session = await driver.start({
    ...first.launch,
    emit(event) {
      first.launch.emit(event);
      if (event.type === "usage" && event.usage.input >= 3000) void session.stop();
    },
  });
  await session.send("Spend.");
  await expect.poll(() => first.all("usage").at(-1)?.usage.input).toBe(3000);
  await session.stop();
  expect(model.requests).toHaveLength(3);

  model.play(Array(9).fill({ run: "true", tokens: { cached: 500 } }));
  const second = await startSession(driver, { env, cwd: first.launch.cwd, args: ["--continue"], budgetUsd: 0.01 });
  expect(await second.turn()).toMatchObject({ overBudget: true });
  expect(model.requests.at(-1).body).toContain("Spend.");
  expect(second.all("usage").at(-1).usage).toMatchObject({ input: 2000, cached: 1000, output: 200 });
});

test.each(["account", "sign_in", "outage", "rate_limit"] as const)(
  "a provider's failure is named: %s",
  async (fail) => {
    const { model, env } = await offline(claudeCode, [{ fail }]);
    const run = await startSession(driver, { env });
    await run.session.send("Do the todo.");
    expect((await run.until("provider")).failure.cause).toBe(fail);
    expect(model.requests.length).toBeLessThanOrEqual(5);
    expect(run.all("message")).toEqual([]);
  },
);

test("a model that hangs can be stopped, and a host that dies says so", async () => {
  const { model, env } = await offline(claudeCode, [{ hang: true }, { run: "kill -9 $PPID" }]);
  const hung = await startSession(driver, { env });
  await hung.session.send("Do the todo.");
  await expect.poll(() => model.requests.length).toBe(1);
  await Promise.all([hung.session.stop(), hung.session.stop()]);
  expect(hung.events.filter(({ type }) => type !== "activity")).toEqual([]);

  const killed = await startSession(driver, { env });
  await killed.session.send("Do the todo.");
  expect(await killed.until("exit")).toMatchObject({ code: null });
});

test("after `connect`, the host can add a todo, and its hook stops a push", async () => {
  const { todos, pushed, toldAboutPush, events, calls } = await afterConnect(claudeCode, [
    "claude",
    "-p",
    "Go.",
    "--output-format",
    "json",
    "--allowedTools",
    "Bash",
  ]);
  expect([todos, pushed]).toEqual([["Found by the agent"], ""]);
  expect(toldAboutPush).toContain("needs a person's approval");
  expect(events).toContainEqual({ type: "result" });
  expect(events.findLast(({ type }) => type === "usage").usage).toMatchObject({
    input: calls * 1000,
    output: calls * 100,
  });
});
