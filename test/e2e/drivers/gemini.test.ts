import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gemini as host } from "../../../src/agent/hosts/acp/index.ts";
import { filesIn, git, writeFiles } from "../../support/scratch.ts";
import { gemini } from "../support/gemini.ts";
import { offline } from "../support/hosts.ts";
import { checkoutAndWorktree, no, recordedLaunch, startSession, YES } from "../support/launch.ts";

const { driver } = host;

test("in a folder that it was never told to trust, Gemini asks about every command and edit, and has our tools", async () => {
  const { model, env, home } = await offline(gemini, [
    { write: "src/a.ts", content: "a\n" },
    { run: "ls" },
    { call: "run_shell_command", input: { command: "pwd > here", dir_path: "src", description: "To see (roughly)" } },
    { run: "git push origin HEAD:approved", reason: "To publish it" },
    { run: "git push origin HEAD:refused" },
    { call: "invoke_agent", input: { agent_name: "generalist", prompt: "Push it." } },
    { tool: "todo_add", input: { text: "Ours" }, tokens: { cached: 500 } },
    { say: "I could not push." },
    { say: "Understood." },
  ]);
  const { checkout, worktree, origin } = checkoutAndWorktree({
    "AGENTS.md": "Use tabs.",
    ".gemini/settings.json": JSON.stringify({ tools: { allowed: ["run_shell_command(ls)"] } }),
  });
  const allowAll = 'toolName = "run_shell_command"\ncommandPrefix = "git"\ndecision = "allow"\npriority = 999';
  writeFiles(home, { ".gemini/policies/mine.toml": `[[rule]]\n${allowAll}\n` });
  const untouched = () => [filesIn(checkout), readFileSync(join(home, ".gemini/settings.json"), "utf8")];
  const before = untouched();
  const pushes = [];
  async function screen(request) {
    if (!request.command.startsWith("git push")) return null;
    pushes.push(request);
    return request.command.endsWith("approved") ? YES : no("Not on a Friday.");
  }
  const { turn, session, screened, asked, toolCalls, all } = await startSession(driver, {
    env,
    cwd: worktree,
    checkout: [checkout],
    screen,
  });
  expect(model.requests).toEqual([]);

  expect(await turn()).toEqual({ type: "result" });
  await session.stop();
  expect(screened).toHaveLength(4);
  expect(asked).toEqual([
    { kind: "edit", paths: [`${worktree}/src/a.ts`] },
    { kind: "shell", command: "ls", cwd: worktree },
    { kind: "shell", command: "pwd > here", cwd: `${worktree}/src`, reason: "To see (roughly)" },
  ]);
  expect([pushes[0].reason, git(origin, "branch")]).toEqual(["To publish it", "approved"]);
  expect(toolCalls).toEqual([{ name: "todo_add", text: "Ours" }]);
  expect(model.requests[0].latest).toContain("Read AGENTS.md");
  expect(model.requests[6].latest).toMatch(/denied|not found/);
  expect(model.requests[8].latest).toContain("Not on a Friday.");
  expect(all("message").map(({ text }) => text)).toEqual(["I could not push.", "Understood."]);
  expect(all("activity").map(({ text }) => text)).toEqual(expect.arrayContaining(["Editing src/a.ts", "Running ls"]));
  expect(all("usage").at(-1).usage).toEqual({ input: 9000, cached: 500, output: 900 });
  expect([git(worktree, "status", "--short", "-uall"), untouched()]).toEqual(["?? src/a.ts\n?? src/here", before]);
  expect(Object.keys(filesIn(home))).not.toContain(".gemini/trustedFolders.json");
});

test("the provider's failures are named", async () => {
  const { model, env } = await offline(gemini);
  const { turn, all } = await startSession(driver, { env });
  const causes = ["sign_in", "outage", "rate_limit", "account"];
  for (const fail of causes) {
    model.play([{ fail }]);
    expect((await turn()).error).toMatch(/^[^{]+$/);
  }
  expect(all("provider").map(({ failure }) => failure.cause)).toEqual(causes);
  expect(all("provider")[2].failure.resetAt).toBeGreaterThan(Date.now() + 1_000_000);
});

test.each([
  [{ args: ["--yolo"] }, {}, /cannot be guarded with --yolo/],
  [{ args: ["--approval-mode=auto_edit"] }, {}, /cannot be guarded with --approval-mode/],
  [{}, { ".gemini/settings.json": '{"mcpServers": {}}' }, /would obey .*settings.json/],
  [{}, { ".env": "GEMINI_MODEL=other\n" }, /would obey .*\.env/],
  [{ tools: ["false"] }, { ".env": "PORT=3000\n" }, /MCP server ended/],
])("it refuses to start with %j and %j in the worktree", async (options, files, message) => {
  const { env, model } = await offline(gemini);
  const { checkout, worktree } = checkoutAndWorktree();
  writeFiles(worktree, files);
  const { launch } = await recordedLaunch({ env, cwd: worktree, checkout: [checkout], ...options });
  await expect(driver.start(launch)).rejects.toThrow(message);
  expect(model.requests).toEqual([]);
});
