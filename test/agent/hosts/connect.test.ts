import { readFileSync, statSync } from "node:fs";
import { parse } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { afterAll, expect, test } from "vitest";
import { hostNames } from "../../../src/agent/hosts/index.ts";
import { shell } from "../../support/cli.ts";
import { filesIn, scratchFolder, writeFiles } from "../../support/scratch.ts";
import { caller, startTestService } from "../../support/service.ts";

const loopgate = await startTestService();
afterAll(() => loopgate.stop());

const HOST_NAMES = hostNames("connect");
const EXISTING = {
  "AGENTS.md": "\uFEFF# Rules\r\n\r\nBe kind.",
  ".mcp.json": '{\n\t// ours\n\t"mcpServers": { "db": { "command": "db" } /* keep */ },\n}\n',
  ".claude/settings.json": '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}',
  ".codex/config.toml": '# ours\nmodel = "large" # keep\n\n[mcp_servers.db]\ncommand = "db"\n',
  "opencode.jsonc": '{\n  // ours\n  "mcp": {} // keep\n}\n',
  ".cursor/hooks.json": '{ "version": 1, "hooks": { "stop": [{ "command": "say done" }] } } // ours',
};

async function project(files = {}) {
  const made = await loopgate.newGoal();
  const cli = shell({ LOOPGATE_URL: loopgate.url, LOOPGATE_TOKEN: made.owner.token }, { cwd: scratchFolder(files) });
  const agents = async () =>
    (await made.owner("member.list")).members.filter(({ kind }) => kind === "agent").map(({ id }) => id);
  const saved = () => Object.entries(filesIn(cli.home)).find(([path]) => path.includes("connections"));
  return { ...made, cli, agents, saved, asAgent: shell({ LOOPGATE_URL: loopgate.url }, cli) };
}

test.each(
  HOST_NAMES.flatMap((host) => [
    [host, "an empty folder", {}],
    [host, "a project", EXISTING],
  ]),
)("%s in %s: a dry run and a repeat change nothing, and the undo is exact", async (host, _, files) => {
  const { cli, asAgent, agents, saved } = await project(files);
  expect((await cli(`connect ${host} --dry-run`)).out).toContain("+ ## Loopgate");
  expect([filesIn(cli.cwd), await agents()]).toEqual([files, []]);

  expect((await cli(`connect ${host}`)).out).toMatch(/Start its loop:[^]*After a crash:/);
  const [written, [path, record]] = [filesIn(cli.cwd), saved()];
  const [{ token }] = JSON.parse(record);
  expect(JSON.stringify(written)).not.toContain(token);
  expect(statSync(`${cli.home}/${path}`).mode & 0o777).toBe(0o600);
  expect((await asAgent("quota should-run --json")).json().reason).toBe("nothing_to_do");

  expect((await cli(`connect ${host}`)).code).toBe(0);
  expect([filesIn(cli.cwd), saved()[1], (await agents()).length]).toEqual([written, record, 1]);

  await cli(`connect ${host} --undo`);
  expect(filesIn(cli.cwd)).toEqual(files);
  await expect(caller(loopgate.url, token)("caller.get")).rejects.toMatchObject({ code: "unauthenticated" });
});

test("each host's entry sits beside what was there, comments and all", async () => {
  const { cli, asAgent } = await project(EXISTING);
  for (const host of HOST_NAMES) await cli(`connect ${host}`);
  const files = filesIn(cli.cwd);
  const program = { command: "node", args: ["/opt/my tools/loopgate.js", "mcp"] };
  expect(parse(files[".mcp.json"]).mcpServers).toMatchObject({ db: {}, loopgate: program });
  expect(parseToml(files[".codex/config.toml"])).toMatchObject({
    model: "large",
    mcp_servers: { db: {}, loopgate: program },
  });
  expect(parse(files["opencode.jsonc"]).mcp.loopgate).toMatchObject({
    type: "local",
    command: ["node", ...program.args],
  });
  expect(parse(files[".cursor/hooks.json"]).hooks).toMatchObject({
    beforeShellExecution: [{ failClosed: true }],
    stop: [{}, { command: "say done" }],
  });
  expect(parse(files[".claude/settings.json"]).hooks.PreToolUse).toMatchObject([
    { matcher: "Bash", hooks: [{ command: "node '/opt/my tools/loopgate.js' hook claude-code shell || exit 2" }] },
  ]);
  for (const [name, text] of Object.entries(EXISTING))
    for (const comment of text.match(/ours|keep/g) ?? []) expect(files[name]).toContain(comment);
  expect(files["AGENTS.md"]).toMatch(/^\uFEFF# Rules\r\n/);
  expect(files["AGENTS.md"]).not.toMatch(/[^\r]\n/);
  expect(await asAgent("turn begin")).toMatchObject({ code: 3, err: expect.stringContaining("Several agents") });
});

test("an undo keeps what the user wrote since, and the instructions that another host needs", async () => {
  const { cli } = await project();
  await cli("connect claude-code");
  await cli("connect codex");
  const settings = readFileSync(`${cli.cwd}/.claude/settings.json`, "utf8");
  writeFiles(cli.cwd, { ".claude/settings.json": settings.replace("{", '{\n  "model": "large", // mine') });

  await cli("connect claude-code --undo");
  expect(filesIn(cli.cwd)["AGENTS.md"]).toContain("turn_begin");
  await cli("connect codex --undo");
  expect(filesIn(cli.cwd)).toEqual({ ".claude/settings.json": '{\n  "model": "large" // mine\n}\n' });
});

test.each([
  ["claude-code", { ".claude/settings.json": '{\n  "hooks": {,\n}' }, ".claude/settings.json:2: not valid JSON"],
  ["cursor", { ".cursor/mcp.json": '{"mcpServers": []}' }, '"mcpServers" must be an object'],
  ["codex", { ".codex/config.toml": '[mcp_servers.loopgate]\ncommand = "mine"\n' }, "existing mcp_servers.loopgate"],
])("%s: a file that cannot be merged stops all of it", async (host, files, message) => {
  const { cli, agents } = await project(files);
  expect(await cli(`connect ${host}`)).toMatchObject({ code: 2, err: expect.stringContaining(message) });
  expect([filesIn(cli.cwd), await agents()]).toEqual([files, []]);
});

test("an agent that exists is taken over only with --rotate, or with its own token", async () => {
  const { cli, agent, asAgent, goal } = await project();
  const builder = await agent();
  expect(await cli(`connect shell --agent ${builder.id}`)).toMatchObject({
    code: 2,
    err: expect.stringContaining("--rotate"),
  });

  const handed = shell({ LOOPGATE_URL: loopgate.url, LOOPGATE_TOKEN: builder.token });
  expect((await handed("connect shell --json")).json().agent).toBe(builder.id);
  await handed("connect shell --undo");
  await builder("caller.get");

  const registrar = shell({ ...cli.env, LOOPGATE_TOKEN: loopgate.service.adminToken }, cli);
  await registrar(`connect shell --goal ${goal} --agent ${builder.id} --rotate`);
  expect((await asAgent("caller get --json")).json().caller.id).toBe(builder.id);
  await expect(builder("caller.get")).rejects.toMatchObject({ code: "unauthenticated" });
});

test("connecting to another goal moves the folder there, and a named agent outranks the shell's token", async () => {
  const { cli, asAgent, owner, addTodo, goal } = await project();
  await addTodo();
  await cli(`connect shell --agent mover --goal ${goal}`);
  await asAgent("turn begin");
  await owner("goal.create", { id: "next-goal", objective: "Ship 3.0" });
  await cli("connect shell --goal next-goal");
  await asAgent(`board get --goal ${goal}`);
  expect((await asAgent("goal get --json")).json().goal.id).toBe("next-goal");
  expect((await cli("caller get --json --agent-id mover")).json().caller.id).toBe("mover");
});
