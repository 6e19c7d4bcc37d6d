/** Stands in for the runner in a driver's tests: it serves two tools, answers the host, and records all that happens. */
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { expect, onTestFinished } from "vitest";
import { z } from "zod";
import type { Driver, HostEvent, Launch, PermissionRequest, Verdict } from "../../../src/agent/hosts/host.ts";
import { git, scratchFolder, scratchRepository, writeFiles } from "../../support/scratch.ts";

export const YES: Verdict = { allow: true };
export const no = (message: string): Verdict => ({ allow: false, message });

/** A checkout whose `origin` is a local bare repository, and a worktree outside it. `uncommitted` is in the checkout alone. */
export function checkoutAndWorktree(committed: Record<string, string> = {}, uncommitted: Record<string, string> = {}) {
  const checkout = scratchRepository({ "README.md": "app\n", ...committed });
  const [origin, worktree] = [scratchFolder(), join(scratchFolder(), "work")];
  git(origin, "init", "--quiet", "--bare");
  git(checkout, "remote", "set-url", "origin", origin);
  git(checkout, "worktree", "add", "--quiet", "-b", "work", worktree);
  writeFiles(checkout, uncommitted);
  return { checkout, worktree, origin };
}

const RELAY = `const socket = require("node:net").connect(process.argv[1]);
process.stdin.pipe(socket).pipe(process.stdout);
socket.on("close", () => process.exit());`;

type ToolCall = { name: string; text: string };

/** The server runs in the test's process, so a test can hold a call. The host's command only relays to it. */
async function serveTools(answer: (call: ToolCall) => Promise<string>): Promise<string[]> {
  const listener = createServer((socket) => {
    socket.on("error", () => {});
    const server = new McpServer({ name: "loopgate", version: "0" });
    for (const name of ["todo_add", "gate_ask"]) {
      server.registerTool(name, { description: name, inputSchema: { text: z.string() } }, async ({ text }) => ({
        content: [{ type: "text", text: await answer({ name, text }) }],
      }));
    }
    void server.connect(new StdioServerTransport(socket, socket));
  });
  const path = join(scratchFolder(), "tools.sock");
  await once(listener.listen(path), "listening");
  onTestFinished(() => void listener.close());
  return [process.execPath, "-e", RELAY, path];
}

export interface LaunchOptions extends Partial<Omit<Launch, "emit">> {
  env: Launch["env"];
  /** Answers `todo_add {text}` and `gate_ask {text}`. */
  onTool?(call: ToolCall): string | Promise<string>;
}

/** Unless the options say otherwise, `screen` leaves each command to the host's rules, and `ask` says yes. */
export async function recordedLaunch({ onTool = ({ text }) => `Noted: ${text}`, ...options }: LaunchOptions) {
  const events: HostEvent[] = [];
  const screened: string[] = [];
  const asked: PermissionRequest[] = [];
  const toolCalls: ToolCall[] = [];
  const launch: Launch = {
    cwd: scratchFolder(),
    checkout: [],
    scratch: scratchFolder(),
    args: [],
    budgetUsd: null,
    needsPerson: () => false,
    tools: await serveTools(async (call) => {
      toolCalls.push(call);
      return onTool(call);
    }),
    ...options,
    async screen(request) {
      screened.push(request.command);
      return options.screen?.(request) ?? null;
    },
    async ask(request) {
      asked.push(request);
      return options.ask?.(request) ?? YES;
    },
    emit: (event) => void events.push(event),
  };
  const all = <Type extends HostEvent["type"]>(type: Type) =>
    events.filter((event): event is Extract<HostEvent, { type: Type }> => event.type === type);
  /** Waits for the `count`th event of this type. */
  async function until<Type extends HostEvent["type"]>(type: Type, count = 1) {
    await expect.poll(() => all(type).length, { timeout: 120_000 }).toBeGreaterThanOrEqual(count);
    return all(type)[count - 1];
  }
  return { launch, events, screened, asked, toolCalls, all, until };
}

/** Starts the host, which is stopped when the test ends. `turn` sends a message and waits for the next `result`. */
export async function startSession(driver: Driver, options: LaunchOptions) {
  const recorded = await recordedLaunch(options);
  const session = await driver.start(recorded.launch);
  onTestFinished(() => session.stop());
  async function turn(text = "Do the todo.") {
    const earlier = recorded.all("result").length;
    await session.send(text);
    return recorded.until("result", earlier + 1);
  }
  return { ...recorded, session, turn };
}
