/** Follows docs/internals/extending.md in a copy of the source, and uses what it adds. */
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../support/cli.ts";
import { spawnService } from "../support/process.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";
import { caller } from "../support/service.ts";

const PAGE = readFileSync("docs/internals/extending.md", "utf8");

/** The least agent that speaks the protocol. It starts Loopgate's tools, and answers every prompt alike. */
const MY_AGENT = `#!${process.execPath}
const { spawn } = require("node:child_process");
const { Readable, Writable } = require("node:stream");
import(${JSON.stringify(import.meta.resolve("@agentclientprotocol/sdk"))}).then(({ agent, ndJsonStream }) =>
  agent({ name: "my-agent" })
    .onRequest("initialize", () => ({ protocolVersion: 1 }))
    .onRequest("session/new", ({ params: { mcpServers: [{ command, args }] } }) => {
      spawn(command, args).stdin.on("error", () => {}).write('{"jsonrpc":"2.0","id":1,"method":"ping"}\\n');
      return { sessionId: "one" };
    })
    .onRequest("session/prompt", async ({ client }) => {
      const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "My Agent was here." } };
      await client.notify("session/update", { sessionId: "one", update });
      return { stopReason: "end_turn" };
    })
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin))));
`;

function copyWithExamples() {
  const root = scratchFolder();
  const configs = readdirSync(".").filter((name) => name.endsWith(".json"));
  for (const name of ["src", "jobs", "lanes", "prisma", "scripts", "docs", ...configs]) {
    cpSync(name, join(root, name), { recursive: true });
  }
  symlinkSync(join(process.cwd(), "node_modules"), join(root, "node_modules"), "junction");
  cpSync("test/chat/pager", join(root, "src/chat/pager"), { recursive: true });
  for (const [, path, code] of PAGE.matchAll(/```ts\n\/\/ (\S+)\n(.*?)```/gs)) writeFiles(root, { [path]: code });
  for (const [, path, newImport, list, entry] of PAGE.matchAll(/```diff\n# (\S+)\n\+(.*)\n (.*)\n\+(.*)\n```/g)) {
    const before = readFileSync(path, "utf8");
    expect(before, path).toContain(list);
    writeFiles(root, { [path]: `${newImport}\n${before.replace(list, list + entry)}` });
  }
  return root;
}

async function node(args, cwd, env = {}) {
  const { exited, output } = launch(process.execPath, args, { cwd, env });
  expect(await exited, output()).toBe(0);
  return output();
}

test("the operation, chat command, feature, platform and host of the docs work", { timeout: 600_000 }, async () => {
  const root = copyWithExamples();
  await node(["--import", "tsx", "scripts/reference.ts"], root);
  expect(readFileSync(join(root, "docs/reference/operations.md"), "utf8")).toContain("### progress.get");
  await node(["--import", "tsx", "scripts/build.ts"], root);
  const cli = join(root, "dist/loopgate.js");
  const service = await spawnService({ LOOPGATE_DATA_DIR: scratchFolder(), LOOPGATE_PAGER_KEY: "key" }, ["serve"], cli);
  onTestFinished(() => service.stop());

  async function page(command) {
    const request = { method: "POST", headers: { "x-pager-key": "key" }, body: JSON.stringify(command) };
    return (await fetch(`${service.url}/pager/hook`, request)).json();
  }
  const start = JSON.parse(/-d '(.*)'/.exec(PAGE)[1]);
  await page(start);
  expect(await page({ ...start, id: "2", text: "progress" })).toMatchObject({ text: "0 of 1 done." });

  const admin = caller(service.url, service.adminToken, { goal: "ship-2-0" });
  const { token } = await caller(service.url, service.adminToken)("agent.register", {
    id: "mine",
    goals: ["ship-2-0"],
  });
  const [home, bin] = [scratchFolder(), scratchFolder()];
  writeFileSync(join(bin, "my-agent"), MY_AGENT, { mode: 0o755 });
  const env = { HOME: home, PATH: `${bin}:${process.env.PATH}`, LOOPGATE_URL: service.url, LOOPGATE_TOKEN: token };
  expect(JSON.parse(await node([cli, "progress", "get", "--json"], home, env))).toEqual({ done: 0, total: 1 });
  const agent = caller(service.url, token, { goal: "ship-2-0" });
  await expect(agent("progress.report", { goal: "ship-2-0" })).rejects.toThrow("no finished todo");

  await node([cli, "run", "--once", "--host", "my-agent"], scratchFolder(), env);
  const [{ id }] = (await admin("todo.list")).todos;
  expect(JSON.stringify(await admin("todo.get", { todo: id }))).toContain("My Agent was here.");

  await admin("todo.add", { title: "Tag the release" });
  const { turn } = await agent("turn.begin");
  await agent("turn.finish", { turn: turn.id, outcome: "done", evidence: [{ summary: "Tagged." }] });
  await agent("progress.report", { goal: "ship-2-0" });
  expect((await admin("note.list")).notes[0].text).toBe("Todos done so far: 1.");
});
