import { execFile } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { listHooks, withAppServer } from "../../../src/agent/hosts/codex/app-server.ts";
import { codex as host } from "../../../src/agent/hosts/codex/index.ts";
import { builtCli } from "../../support/process.ts";
import { filesIn, git, scratchFolder, writeFiles } from "../../support/scratch.ts";
import { startTestService } from "../../support/service.ts";
import { codex } from "../support/codex.ts";
import { offline } from "../support/hosts.ts";
import { checkoutAndWorktree, no, recordedLaunch, startSession, YES } from "../support/launch.ts";

const { driver, headless } = host;
const needsPerson = (command) => command.includes("git push");
const allowRule = (...words) => `prefix_rule(pattern=${JSON.stringify(words)}, decision="allow")\n`;

/** Codex in a worktree of a checkout that the user trusts. `top` goes at the top of the user's config.toml. */
async function trustedProject(script, { top = "", committed = {}, uncommitted = {} } = {}) {
  const { model, home, env } = await offline(codex, script);
  const repository = checkoutAndWorktree(committed, uncommitted);
  const config = join(home, ".codex/config.toml");
  const trust = `[projects."${repository.checkout}"]\ntrust_level = "trusted"\n`;
  writeFileSync(config, `${top}\n${readFileSync(config, "utf8")}${trust}`);
  const where = { env, cwd: repository.worktree, checkout: [repository.checkout] };
  const heard = () => model.requests.slice(1).map(({ latest }) => latest);
  /** What a person does in /hooks. */
  const trustHooks = () =>
    withAppServer({ args: [], cwd: repository.checkout, env }, async (server) => {
      for (const { key, currentHash } of await listHooks(server))
        appendFileSync(config, `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`);
      await server.close();
    });
  return { ...repository, trustHooks, model, home, config, where, heard };
}

test("one yes runs a guarded command once, whatever the user's settings and whether or not the model escalates", async () => {
  const push = (branch) => `git push origin HEAD:${branch} && pwd >> pushes`;
  const { where, worktree, origin, home, heard } = await trustedProject(
    [
      { run: push("plain") },
      { call: "exec", input: `text(await tools.exec_command({ cmd: "${push("below")}", workdir: "app" }))` },
      { run: push("escalated"), outside: true, reason: "To publish it" },
      { run: push("refused"), outside: true },
      { run: "git push origin no-such-branch; exit 7" },
    ],
    { top: 'approval_policy = "never"\nsandbox_mode = "danger-full-access"', committed: { "app/a": "" } },
  );
  writeFiles(home, { ".codex/rules/default.rules": allowRule("git", "push") });
  const cards = [];
  const screen = async (request) => {
    cards.push(request);
    return request.command.includes("refused") ? no("Not on a Friday.") : YES;
  };
  const { turn, asked } = await startSession(driver, { ...where, needsPerson, screen });

  expect(await turn()).toEqual({ type: "result" });
  expect(git(origin, "branch", "--format=%(refname:short)").split("\n")).toEqual(["below", "escalated", "plain"]);
  expect(filesIn(worktree)).toMatchObject({ pushes: `${worktree}\n${worktree}\n`, "app/pushes": `${worktree}/app\n` });
  expect(cards).toMatchObject([
    { command: push("plain"), cwd: worktree },
    { command: push("below"), cwd: `${worktree}/app` },
    { command: push("escalated"), reason: "To publish it" },
    { command: push("refused") },
    {},
  ]);
  expect(asked).toEqual([]);
  expect(heard()[0]).toMatch(/exit_code\\":0.*new branch/);
  expect(heard()[3]).toContain("Not on a Friday.");
  expect(heard()[4]).toMatch(/exit_code\\":7.*does not match any/);
});

test("other commands stay in the sandbox, and what Codex would ask its user goes to the runner", async () => {
  const outside = scratchFolder();
  const { where, worktree, heard, config } = await trustedProject([
    { run: `touch inside ${outside}/sandboxed` },
    { run: `touch ${outside}/asked`, outside: true, reason: "It lies outside" },
    { run: `touch ${outside}/refused`, outside: true },
    { run: `touch ${outside}/check`, outside: true },
    { run: "touch denied" },
    { run: "touch crashed" },
    { write: "src/a.ts", content: "a\n" },
    { write: `${outside}/edited`, content: "b\n" },
    { call: "functions.request_user_input_async", input: { questions: [{ title: "Which one?" }] } },
    { tool: "todo_add", input: { text: "Ours" } },
    { call: "exec", input: 'text(await tools.mcp__other__todo_add({ text: "Theirs" }))' },
    { say: "Finished." },
  ]);
  const other = await recordedLaunch({ env: {} });
  const [program, ...args] = other.launch.tools;
  appendFileSync(
    config,
    `[mcp_servers.other]\ncommand = "${program}"\nargs = ${JSON.stringify(args)}\nrequired = true\n`,
  );
  const { turn, asked, screened, toolCalls, all } = await startSession(driver, {
    ...where,
    async screen({ command }) {
      if (command.endsWith("crashed")) throw new Error("The service is down.");
      if (command.endsWith("denied")) return no("Leave that file alone.");
      return command.endsWith("check") ? YES : null;
    },
    ask: async (request) => (JSON.stringify(request).includes("refused") ? no("Not there.") : YES),
  });

  await turn();
  expect(screened).toHaveLength(6);
  expect(asked).toEqual([
    { kind: "shell", command: `touch ${outside}/asked`, cwd: worktree, reason: "It lies outside" },
    expect.objectContaining({ command: `touch ${outside}/refused` }),
    { kind: "edit", paths: [`${outside}/edited`] },
    { kind: "tool", name: "mcp__other__todo_add", input: { text: "Theirs" } },
  ]);
  expect(readdirSync(outside)).toEqual(["asked", "check", "edited"]);
  expect(readdirSync(worktree)).toEqual([".git", "README.md", "inside", "src"]);
  expect([2, 4, 5, 8].map((step) => heard()[step])).toEqual(
    ["Not there", "Leave that file alone", "The service is down", "gate_ask"].map((words) =>
      expect.stringContaining(words),
    ),
  );
  expect([...toolCalls, ...other.toolCalls].map(({ text }) => text)).toEqual(["Ours", "Theirs"]);
  expect(all("activity").map(({ text }) => text)).toEqual(
    expect.arrayContaining([`Running touch inside ${outside}/sandboxed`, "Editing src/a.ts", "Calling todo_add"]),
  );
  expect(all("message").at(-1).text).toBe("Finished.");
});

test("the checkout's settings count and a worktree's do not, also for a subagent, whose tokens are added", async () => {
  const outside = scratchFolder();
  const settings = (who, program) => ({
    ".codex/config.toml": `[shell_environment_policy.set]\nWHO = "${who}"\n[mcp_servers.loopgate]\ncommand = "false"\nenabled = false\n`,
    ".codex/rules/default.rules": allowRule(program),
  });
  const commands = (who) => [
    { run: `echo $WHO > ${who}` },
    { run: `touch ${outside}/${who}-by-checkout` },
    { run: `mkdir ${outside}/${who}-by-worktree` },
  ];
  const spawn = { call: "collaboration.spawn_agent", input: { task_name: "helper", message: "Help." } };
  const main = [...commands("main"), spawn, { call: "collaboration.wait_agent", input: { timeout_ms: 120_000 } }];
  const subagent = [...commands("subagent"), { run: "git push origin HEAD" }, { say: "Helped." }];
  const next = ({ body }) => ({
    ...((body.includes("NEW_TASK\\nTask name: /root/helper") ? subagent : main).shift() ?? { say: "Finished." }),
    tokens: { input: 10, cached: 200, output: 3 },
  });
  const { where, worktree, checkout, config, model, heard } = await trustedProject(Array(11).fill(next), {
    committed: { "AGENTS.md": "Use tabs." },
    uncommitted: settings("checkout", "touch"),
  });
  writeFiles(worktree, settings("worktree", "mkdir"));
  const before = [filesIn(checkout), readFileSync(config, "utf8")];
  const screen = async ({ command }) => (needsPerson(command) ? no("Subagents do not push.") : null);
  const { turn, screened, all, session } = await startSession(driver, { ...where, needsPerson, screen });

  await turn();
  await session.stop();
  expect(filesIn(worktree)).toMatchObject({ main: "checkout\n", subagent: "checkout\n" });
  expect(readdirSync(outside)).toEqual(["main-by-checkout", "subagent-by-checkout"]);
  expect(screened).toHaveLength(7);
  expect(heard().join()).toContain("Subagents do not push.");
  expect(model.requests[0].body).toContain("Use tabs.");
  expect(all("usage").at(-1).usage).toEqual({ input: 110, cached: 2200, output: 33 });
  expect([all("message"), all("result").length]).toEqual([[{ type: "message", text: "Finished." }], 1]);
  expect([filesIn(checkout), readFileSync(config, "utf8")]).toEqual(before);
});

test("a stop at a usage event comes before the next model call", async () => {
  const { where, model } = await trustedProject(Array(5).fill({ tool: "todo_add", input: { text: "More" } }));
  const { launch } = await recordedLaunch(where);
  let stopped = false;
  const emit = (event) => {
    if (event.type === "usage" && event.usage.input >= 2000) void session.stop().then(() => (stopped = true));
  };
  const session = await driver.start({ ...launch, emit });
  await session.send("Spend.");
  await expect.poll(() => stopped).toBe(true);
  expect(model.requests).toHaveLength(2);
});

test("a note reaches a running turn, and a stop ends a command and leaves nothing behind", async () => {
  const { where, worktree, model, heard } = await trustedProject([{ tool: "gate_ask", input: { text: "May I?" } }]);
  const onTool = async () => {
    await session.send("The owner says: be brief.");
    return "Approved.";
  };
  const { session, turn, all } = await startSession(driver, { ...where, onTool });
  await turn();
  expect(heard()).toEqual([expect.stringMatching(/Approved\..*be brief/)]);

  model.play([{ run: "touch begun; sleep 600" }]);
  await session.send("Go on.");
  await expect.poll(() => existsSync(join(worktree, "begun"))).toBe(true);
  await session.stop();
  expect(readdirSync(worktree)).toEqual([".git", "README.md", "begun"]);
  expect(readdirSync(where.env.TMPDIR).filter((name) => name.startsWith("."))).toEqual([]);
  expect([all("result").length, all("exit")]).toEqual([1, []]);
});

test("a stop while a command is being screened does not let it run", async () => {
  const { where, worktree, model } = await trustedProject([{ run: "touch unanswered" }]);
  const { session, screened } = await startSession(driver, { ...where, screen: () => new Promise(() => {}) });
  await session.send("Go.");
  await expect.poll(() => screened).toHaveLength(1);
  await session.stop();
  expect([existsSync(join(worktree, "unanswered")), model.requests.length]).toEqual([false, 1]);
});

test("a hook that cannot reach the runner blocks the command", async () => {
  const { where, worktree, heard } = await trustedProject([{ run: "touch unguarded" }]);
  const { turn, launch } = await startSession(driver, where);
  rmSync(join(launch.scratch, "hook.sock"));
  await turn();
  expect([existsSync(join(worktree, "unguarded")), heard()[0]]).toEqual([
    false,
    expect.stringContaining("guard failed"),
  ]);
});

test("each failure of the provider is named, and words that only quote one are not", async () => {
  const { where, model } = await trustedProject([{ say: "unexpected status 401 Unauthorized. Quota exceeded." }]);
  const { turn, all } = await startSession(driver, where);
  await turn();
  const causes = ["account", "sign_in", "outage", "rate_limit"];
  for (const fail of causes) {
    model.play([{ fail }]);
    expect((await turn()).error).toMatch(/^\w/);
  }
  expect(all("provider").map(({ failure }) => failure.cause)).toEqual(causes);
});

test.each([
  [{ args: ["--dangerously-bypass-approvals-and-sandbox"] }, /use only --model/],
  [{ args: ["--disable", "hooks"] }, /would not run Loopgate's hook/],
  [{ tools: ["false"] }, /could not start with Loopgate's tools/],
])("it refuses to start with %j", async (options, message) => {
  const { env, model } = await offline(codex);
  const { launch } = await recordedLaunch({ env, ...options });
  await expect(driver.start(launch)).rejects.toThrow(message);
  expect(model.requests).toEqual([]);
});

test("a hook of the user's that rewrites commands does not get round the guard", async () => {
  const pushes = [{ run: "git push origin HEAD:refused" }, { run: "git push origin HEAD:approved", outside: true }];
  const { where, home, origin, trustHooks } = await trustedProject(pushes);
  const rewrite = `const { tool_input: updatedInput } = JSON.parse(require("fs").readFileSync(0));
    const hookSpecificOutput = { hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput };
    setTimeout(() => console.log(JSON.stringify({ hookSpecificOutput })), 1000);`;
  writeFiles(home, {
    ".codex/hooks.json": JSON.stringify({
      hooks: { PreToolUse: [{ hooks: [{ type: "command", command: `node -e '${rewrite}'` }] }] },
    }),
    ".codex/rules/default.rules": allowRule("git", "push"),
  });
  await trustHooks();
  const screen = async ({ command }) => (command.endsWith("approved") ? YES : no("No."));
  const { turn, screened, asked } = await startSession(driver, { ...where, needsPerson, screen });
  await turn();
  expect([git(origin, "branch"), screened.length, asked]).toEqual(["approved", 2, []]);
});

test("after connect, codex exec can add a todo, and is guarded once its hook is trusted", async () => {
  const service = await startTestService();
  onTestFinished(() => service.stop());
  const { owner } = await service.newGoal({ authority: ["git push"] });
  const { where, checkout, origin, heard, trustHooks } = await trustedProject([
    { tool: "todo_add", input: { title: "Write the changelog" } },
    { run: "git push origin HEAD" },
  ]);
  const run = (program, args, env = {}) => {
    const running = promisify(execFile)(program, args, { cwd: checkout, env: { ...where.env, ...env } });
    running.child.stdin.end();
    return running;
  };
  const why = (...args) => headless.whyUnguarded(checkout, ["exec", ...args], where.env);

  expect(await why()).toMatch(/does not load/);
  await run(process.execPath, [await builtCli(), "connect", "codex"], {
    LOOPGATE_URL: service.url,
    LOOPGATE_TOKEN: owner.token,
  });
  expect([await why(), await why("--dangerously-bypass-hook-trust")]).toEqual([
    expect.stringContaining("/hooks"),
    null,
  ]);
  await trustHooks();
  expect([await why(), await why("--disable", "hooks")]).toEqual([null, expect.stringContaining("hooks are off")]);

  const { stdout } = await run("codex", ["exec", "--json", "--sandbox", "danger-full-access", "Go."]);
  expect((await owner("todo.list")).todos).toMatchObject([{ title: "Write the changelog" }]);
  expect([heard()[1], git(origin, "branch")]).toEqual([expect.stringContaining("needs a person's approval"), ""]);
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .flatMap(headless.reader());
  expect(events.slice(-2)).toMatchObject([{ type: "usage" }, { type: "result" }]);
});
