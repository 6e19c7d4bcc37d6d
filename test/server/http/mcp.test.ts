import { existsSync, readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { operationEntries } from "../../../src/server/catalog.ts";
import { operations } from "../../../src/server/registry.ts";
import { mcpServers } from "../../../src/shared/mcp/server.ts";
import { answerNextGate } from "../../support/cli.ts";
import { fileRoutes, PNG } from "../../support/files.ts";
import { builtCli } from "../../support/process.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { startTestService } from "../../support/service.ts";
import { superviseTurn } from "../../support/supervised.ts";

const [loopgate, cli] = await Promise.all([startTestService(), builtCli()]);
afterAll(() => loopgate.stop());

const TRANSPORTS = {
  stdio(token, more = {}, folder = scratchFolder()) {
    const env = {
      ...more,
      HOME: folder,
      LOOPGATE_URL: loopgate.url,
      LOOPGATE_TOKEN: token,
      LOOPGATE_ADMIN_TOKEN: loopgate.service.adminToken,
    };
    return new StdioClientTransport({ command: process.execPath, args: [cli, "mcp"], cwd: folder, env });
  },
  http: (token, query = "") =>
    new StreamableHTTPClientTransport(new URL(`${loopgate.url}/mcp${query}`), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    }),
};

async function connect(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());
  async function tool(name, input = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    return { ...JSON.parse(content[0].text), isError };
  }
  return { client, tool };
}

describe.each(Object.keys(TRANSPORTS))("over %s", (kind) => {
  test("the official client completes a turn and a gate, and is told what to do when refused", async () => {
    const { agent, addTodo, owner } = await loopgate.newGoal();
    await addTodo({ title: "Publish" });
    const { client, tool } = await connect(TRANSPORTS[kind]((await agent()).token));

    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(names).toEqual(expect.arrayContaining(["turn_begin", "quota_should_run", "gate_ask"]));
    expect(names.filter((name) => /gate_answer|goal_(create|update|pause)|person_add|token_/.test(name))).toEqual([]);

    const { turn, brief } = await tool("turn_begin");
    expect(brief.todo.title).toBe("Publish");
    const { gate } = await tool("gate_ask", { question: "Publish 2.0.0?" });
    expect(await tool("gate_answer", { gate: gate.id, option: "approve" })).toMatchObject({
      isError: true,
      error: { code: "forbidden" },
    });
    const waiting = tool("gate_get", { gate: gate.id, wait_seconds: 600 });
    await answerNextGate(owner);
    expect((await waiting).gate.answer).toMatchObject({ effect: "approve", by: owner.id });

    expect(await tool("turn_finish", { turn: turn.id, outcome: "done" })).toMatchObject({
      isError: true,
      error: { code: "evidence_required", next: expect.stringContaining("passing evidence") },
    });
    const finished = await tool("turn_finish", {
      turn: turn.id,
      outcome: "done",
      evidence: [{ summary: "Published" }],
    });
    expect(finished.todo.status).toBe("done");
  });

  test("a model reads the text and sees the picture that a person attached to a note", async () => {
    const { agent, addTodo, owner, goal } = await loopgate.newGoal();
    const { add } = fileRoutes(loopgate.url, goal, owner);
    const attachments = [await add("spec.md", "Make it blue"), await add("mock.jpg", PNG), await add("fake.png", "No")];
    await owner("note.add", { text: "Like this", todo: await addTodo(), attachments });
    const { client, tool } = await connect(TRANSPORTS[kind]((await agent()).token));

    const [spec, mock, fake] = (await tool("turn_begin")).brief.notes[0].attachments;
    expect((await tool("attachment_get", { attachment: spec.id })).text).toBe("Make it blue");
    const picturesOf = async ({ id }) =>
      (await client.callTool({ name: "attachment_get", arguments: { attachment: id } })).content.slice(1);
    expect(await picturesOf(mock)).toEqual([{ type: "image", mimeType: "image/png", data: PNG.toString("base64") }]);
    expect(await picturesOf(fake)).toEqual([]);
  });

  test("a turn's token states an outcome, and begins no turn", async () => {
    const { agent, addTodo } = await loopgate.newGoal();
    await addTodo();
    const { host, turn, standing } = await superviseTurn(await agent());
    const { tool } = await connect(TRANSPORTS[kind](host.token));
    expect(await tool("turn_begin", { resume: true })).toMatchObject({ error: { code: "forbidden" } });
    await tool("turn_finish", { turn: turn.id, outcome: "done" });
    expect(await standing()).toMatchObject({ open: true, claim: { outcome: "done" } });
  });
});

test("the local server uploads the paths that a model names, and removes its copies when it ends", async () => {
  const { agent, owner, goal } = await loopgate.newGoal();
  const folder = scratchFolder({ "shot.png": PNG, "run.log": "Using hunter2hunter2\n" });
  const { client, tool } = await connect(
    TRANSPORTS.stdio((await agent()).token, { DB_PASSWORD: "hunter2hunter2" }, folder),
  );
  const { tools } = await client.listTools();
  expect(tools.find(({ name }) => name === "note_add").inputSchema.properties.attachments.description).toContain(
    "paths",
  );

  const { note } = await tool("note_add", { text: "See", attachments: '["shot.png", "run.log"]' });
  const [shot, log] = note.attachments;
  expect(String((await fileRoutes(loopgate.url, goal, owner).download(log.id)).bytes)).toBe("Using [secret]\n");
  const outside = `${scratchFolder({ "a.txt": "a" })}/a.txt`;
  expect((await tool("note_add", { text: "See", attachments: [outside] })).error.message).toContain("outside");

  const { path } = await tool("attachment_get", { attachment: shot.id });
  expect(readFileSync(path)).toEqual(PNG);
  await client.close();
  await expect.poll(() => existsSync(path)).toBe(false);
});

test("the service's own server reads no path, and offers attachment_add instead", async () => {
  const { agent, owner } = await loopgate.newGoal();
  const { client, tool } = await connect(TRANSPORTS.http((await agent()).token));
  for (const path of ["package.json", `${scratchFolder({ "package.json": "{}" })}/package.json`])
    expect((await tool("note_add", { text: "See", attachments: [path] })).error.code).toBe("not_found");
  expect((await owner("attachment.find", { name: "package.json" })).attachments).toEqual([]);

  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("attachment_add");
  const { attachment } = await tool("attachment_add", { name: "plan.md", text: "First this" });
  expect((await tool("note_add", { text: "See", attachments: [attachment.id] })).note.attachments).toEqual([
    attachment,
  ]);
});

test("a host is shown only what its goal needs, and every other tool still answers", async () => {
  const { agent, owner } = await loopgate.newGoal();
  const { token } = await agent();
  const { client, tool } = await connect(TRANSPORTS.http(token));
  const names = async (from = client) => (await from.listTools()).tools.map(({ name }) => name);
  expect(JSON.stringify(await client.listTools()).length).toBeLessThan(13_000);
  expect((await names()).filter((name) => /board_get|explore/.test(name))).toEqual([]);
  expect((await tool("board_get")).columns).toHaveLength(7);

  await owner("explore.add", { kind: "hypothesis", title: "The cache is cold" });
  expect(await names()).toContain("explore_update");
  expect(await names((await connect(TRANSPORTS.http(token, "?tools=all"))).client)).toContain("board_get");
});

test("under a runner no tool needs the turn's ids, and a list or an object may come as JSON text", async () => {
  const { agent, addTodo } = await loopgate.newGoal();
  const [todo, builder] = [await addTodo(), await agent()];
  const { turn, lease } = await builder("turn.begin");
  const held = { LOOPGATE_TODO: todo, LOOPGATE_TURN: turn.id, LOOPGATE_FENCE: String(lease.fence) };
  const { tool } = await connect(TRANSPORTS.stdio(builder.token, held));
  expect((await tool("lease_renew", { ttl_seconds: "60" })).lease.fence).toBe(lease.fence);
  const asText = { evidence: '[{"summary":"[1]","passed":"true"}]', handoff: '{"summary":"{}"}' };
  expect((await tool("turn_finish", { outcome: "done", ...asText })).todo.status).toBe("done");
  expect(await builder("todo.get", { todo })).toMatchObject({
    evidence: [{ summary: "[1]" }],
    handoffs: [{ summary: "{}" }],
  });
});

test("without an agent's token, nothing is done as the admin", async () => {
  await expect(connect(TRANSPORTS.http("unknown"))).rejects.toMatchObject({ code: 401 });
  await expect(connect(TRANSPORTS.http(loopgate.service.adminToken))).rejects.toMatchObject({ code: 403 });
  const { tool } = await connect(TRANSPORTS.stdio("${LOOPGATE_TOKEN}"));
  expect(await tool("goal_list")).toMatchObject({ isError: true, error: { code: "unauthenticated" } });
});

test("no call waits as long as 50 seconds, and a tool's description is short", async () => {
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  await mcpServers(
    operationEntries(operations),
    "1",
  )({ call: async (_, input) => input, goal: async () => "ship" }).connect(theirs);
  const { client, tool } = await connect(ours);
  expect(await tool("turn_begin", { wait_seconds: 60 })).toEqual({ goal: "ship", wait_seconds: 45 });
  const { tools } = await client.listTools();
  expect(tools.filter(({ description }) => description.length > 250)).toEqual([]);
});
