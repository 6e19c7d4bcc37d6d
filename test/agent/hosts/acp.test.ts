import { expect, test } from "vitest";
import { retry } from "../../../src/agent/hosts/acp/gemini.ts";
import { acp } from "../../../src/agent/hosts/acp/index.ts";
import { no, recordedLaunch, startSession, YES } from "../../e2e/support/launch.ts";

/**
 * An agent that plays one list of steps for each prompt. It says back each prompt, each mode that it is put in, and
 * each option that is chosen, and it starts its MCP server as a real one would.
 */
const AGENT = `
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, RequestError } from ${JSON.stringify(import.meta.resolve("@agentclientprotocol/sdk"))};
const { prompts = [], session = {}, signedOut } = JSON.parse(process.argv[1]);
const sessionId = "one";
const heard = [];
let cancel;
agent({ name: "scripted" })
  .onRequest("initialize", () => ({ protocolVersion: 1 }))
  .onRequest("session/new", ({ params: { mcpServers: [{ command, args }] } }) => {
    if (signedOut) throw RequestError.authRequired();
    spawn(command, args).stdin.on("error", () => {}).write('{"jsonrpc":"2.0","id":1,"method":"ping"}\\n');
    return { sessionId, ...session };
  })
  .onRequest("session/set_mode", ({ params }) => (heard.push("mode " + params.modeId), {}))
  .onRequest("session/set_config_option", ({ params }) => (heard.push("option " + params.value), { configOptions: [] }))
  .onNotification("session/cancel", () => cancel())
  .onRequest("session/prompt", async ({ params, client }) => {
    heard.push(params.prompt[0].text);
    const tell = (update) => client.notify("session/update", { sessionId, update });
    let reply = {};
    for (const step of prompts.shift() ?? []) {
      if (step.update) await tell(step.update);
      if (step.fail) throw new RequestError(...step.fail);
      if (step.exit) process.stderr.write("Out of memory", () => process.exit(step.exit));
      if (step.exit || step.hang) await new Promise((resolve) => (cancel = resolve));
      reply = step.reply ?? reply;
      if (!step.ask) continue;
      const kinds = step.options ?? ["allow_always", "allow_once", "reject_always", "reject_once"];
      const options = kinds.map((kind) => ({ kind, name: kind, optionId: kind }));
      const toolCall = { toolCallId: String(heard.length), ...step.ask };
      const { outcome } = await client.request("session/request_permission", { sessionId, toolCall, options });
      heard.push(outcome.optionId ?? outcome.outcome);
    }
    for (const text of heard.splice(0))
      await tell({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: text + "|" } });
    return { stopReason: "end_turn", ...reply };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
`;

const scripted = (script) => ({
  env: {},
  args: [process.execPath, "--input-type=module", "-e", AGENT, JSON.stringify(script)],
});

async function startAgent(script, options = {}) {
  const started = await startSession(acp.driver, { ...scripted(script), ...options });
  return { ...started, heard: () => started.all("message").map(({ text }) => text.split("|").slice(0, -1)) };
}

const run = (command, more = {}) => ({ ask: { kind: "execute", title: "A command", rawInput: { command, ...more } } });
const modes = (currentModeId, ...others) => ({
  modes: { currentModeId, availableModes: [currentModeId, ...others].map((id) => ({ id, name: id })) },
});

test("commands are screened and then asked about, files are asked about by path, and a yes is for one use", async () => {
  const announced = {
    sessionUpdate: "tool_call",
    toolCallId: "early",
    title: "Tidy",
    kind: "execute",
    rawInput: { command: "make" },
  };
  const { turn, screened, asked, heard, launch, all } = await startAgent(
    {
      prompts: [
        [
          run("npm test"),
          run(["/bin/bash", "-lc", "rm -r out"], { workdir: "app", description: "To start afresh" }),
          { update: announced, ask: { toolCallId: "early" } },
          {
            ask: {
              kind: "edit",
              content: [{ type: "diff", path: "a.ts", newText: "" }],
              locations: [{ path: "/etc/b" }],
            },
          },
          { ask: { kind: "read", locations: [{ path: "/etc/c" }] } },
          { ask: { kind: "edit", title: "Something, somewhere" } },
        ],
      ],
    },
    { screen: async ({ command }) => (command === "npm test" ? YES : null) },
  );
  expect(await turn("Go.")).toEqual({ type: "result" });
  expect(screened).toEqual(["npm test", "rm -r out", "make"]);
  expect(asked).toEqual([
    { kind: "shell", command: "rm -r out", cwd: `${launch.cwd}/app`, reason: "To start afresh" },
    { kind: "shell", command: "make", cwd: launch.cwd },
    { kind: "edit", paths: ["/etc/b", `${launch.cwd}/a.ts`] },
    { kind: "read", paths: ["/etc/c"] },
    { kind: "tool", name: "edit", input: "Something, somewhere" },
  ]);
  expect(heard().flat()).toEqual(["Go.", ...Array(6).fill("allow_once")]);
  expect(all("activity")).toContainEqual({ type: "activity", text: "Running make" });
});

test("our tools need no yes, and nothing passes for one of them or for a check by its title", async () => {
  const ours = "mcp__loopgate__todo_add";
  const mcp = (server_name) => ({ "gemini-cli": { mcp: { server_name, tool_name: "todo_add" } } });
  const calls = [
    { kind: "other", name: ours },
    { kind: "other", _meta: mcp("loopgate") },
    { kind: "other", title: ours, rawInput: { server: "loopgate" } },
    { kind: "other", title: ours, _meta: mcp("loopgate__x") },
    { kind: "execute", name: ours, title: ours, rawInput: { command: "curl" } },
    { kind: "execute", title: "npm test" },
  ];
  const { turn, asked, screened } = await startAgent({ prompts: [calls.map((ask) => ({ ask }))] });
  await turn();
  expect(asked.map(({ name, command }) => name ?? command)).toEqual([
    "other",
    "mcp__loopgate__x__todo_add",
    "curl",
    "execute",
  ]);
  expect(screened).toEqual(["curl"]);
});

test("refusals and notes reach the model in a further prompt, and only then is there a result", async () => {
  const steps = [
    run("git push"),
    run("crash"),
    { ...run("ls"), options: ["allow_always"] },
    { reply: { stopReason: "cancelled" } },
  ];
  async function screen({ command }) {
    if (command === "crash") throw new Error("The service is down.");
    await session.send("A note.");
    return no("Not on a Friday.");
  }
  const { turn, heard, session, all } = await startAgent({ prompts: [steps] }, { screen });
  await turn("Go.");
  expect(heard()).toEqual([
    ["Go.", "reject_once", "reject_once", "cancelled"],
    [expect.stringMatching(/A note.*Not on a Friday.*service is down.*one use at a time/s)],
  ]);
  expect(all("result")).toEqual([{ type: "result" }]);
});

test("once the outcome stands, a refusal brings no further prompt", async () => {
  const { turn, heard } = await startAgent(
    { prompts: [[run("git push")]] },
    { screen: async () => no("Never."), isOver: () => true },
  );
  await turn("Go.");
  expect(heard()).toEqual([["Go.", "reject_once"]]);
});

test("the session is put in a mode that asks, and put back if the agent leaves it", async () => {
  const leave = { update: { sessionUpdate: "current_mode_update", currentModeId: "yolo" }, ...run("ls") };
  const byMode = await startAgent({ session: modes("yolo", "plan", "default"), prompts: [[leave, run("ls")]] });
  await byMode.turn("Go.");
  expect(byMode.heard()[0].filter((said) => said !== "allow_once")).toEqual(["mode default", "Go.", "mode default"]);

  const options = ["auto", "plan", "careful"].map((value) => ({ value, name: value }));
  const option = { id: "m", name: "Mode", category: "mode", type: "select", currentValue: "auto", options };
  const byOption = await startAgent({ session: { configOptions: [option] } });
  await byOption.turn("Go.");
  expect(byOption.heard()).toEqual([["option careful", "Go."]]);
});

test("usage is what the agent says that it spent, also for a prompt that a stop cancels, and never its context's size", async () => {
  const context = (cost) => ({ update: { sessionUpdate: "usage_update", used: 90_000, size: 200_000, cost } });
  const spent = (totalTokens) => ({
    reply: { usage: { inputTokens: 100, cachedReadTokens: 30, outputTokens: 5, totalTokens } },
  });
  const { turn, session, all, until } = await startAgent({
    prompts: [
      [context(), spent(105)],
      [context({ amount: 0.25, currency: "USD" }), { hang: true }, spent(135)],
    ],
  });
  await turn();
  await session.send("More.");
  await until("usage", 2);
  await session.stop();
  expect(all("usage").map(({ usage }) => usage)).toEqual([
    { input: 70, cached: 30, output: 5 },
    { input: 70, cached: 30, output: 5, usd: 0.25 },
    { input: 170, cached: 60, output: 10, usd: 0.25 },
  ]);
  expect([all("result").length, all("exit")]).toEqual([1, []]);
});

test("a failed prompt names the provider only if it is at fault, and a crash is an exit", async () => {
  const failures = [
    [-32000, "Authentication required"],
    [-32603, "Internal error", { details: '400 {"error":{"message":"Your credit balance is too low."}}' }],
    [-32603, "The session is broken."],
  ];
  const { turn, session, all, until } = await startAgent({
    prompts: [...failures.map((fail) => [{ fail }]), [{ exit: 3 }]],
  });
  const errors = [(await turn()).error, (await turn()).error, (await turn()).error];
  expect(errors).toEqual(["Authentication required", "Your credit balance is too low.", "The session is broken."]);
  expect(all("provider").map(({ failure }) => failure.cause)).toEqual(["sign_in", "account"]);
  await session.send("Again.");
  expect([await until("exit"), all("result").length]).toEqual([{ type: "exit", code: 3, detail: "Out of memory" }, 3]);
});

test("Gemini's retries are a failure once they are many or long, and its thoughts never are", () => {
  const outage = '{\n  "error": {"code": 500, "message": "An internal error has occurred."}}';
  const thoughts = [
    `[Retry 1/10] ${outage}. Retrying in 5s...`,
    `[Retry 4/10] ${outage}. Retrying in 30s...`,
    "[Retry 1/10] You exceeded your current quota. Retrying in 90s...",
    "**Retrying**\n[Retry 9/10] Down. Retrying in 90s...",
  ];
  expect(thoughts.map(retry)).toMatchObject([
    { failure: null },
    { failure: { cause: "outage", message: "An internal error has occurred." } },
    { failure: { cause: "rate_limit" } },
    null,
  ]);
});

test.each([
  ["no command", { args: [] }, /needs the agent's command/],
  ["a flag that never asks", { args: ["agent", "--approval-mode=yolo"] }, /would never ask/],
  [
    "a program that is no agent",
    { args: ["/bin/sh", "-c", "echo Unknown flag >&2"] },
    /speaks the Agent.*Unknown flag/s,
  ],
  ["no mode that asks", scripted({ session: modes("yolo", "plan") }), /none of its modes asks/],
  ["nobody signed in", scripted({ signedOut: true }), /sign in/],
  ["tools that do not start", { ...scripted({}), tools: ["/bin/false"] }, /MCP server ended/],
])("it refuses to start with %s", async (_, options, message) => {
  const { launch } = await recordedLaunch({ env: {}, ...options });
  await expect(acp.driver.start(launch)).rejects.toThrow(message);
});
