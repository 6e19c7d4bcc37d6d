/** The protocol does not say whether an agent reached its MCP servers, so ours is started by a wrapper that does. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { McpServer } from "@agentclientprotocol/sdk";
import type { Launch } from "../host.ts";

/** It notes "up" when the server first answers, or "down" if it ends before that. */
const WRAPPER = `const [note, program, ...args] = process.argv.slice(1);
let noted = false;
const write = (state) => { if (!noted) require("node:fs").writeFileSync(note, state); noted = true; };
const server = require("node:child_process").spawn(program, args, { stdio: ["inherit", "pipe", "inherit"] });
server.stdout.once("data", () => write("up")).pipe(process.stdout);
server.on("error", () => {}).on("close", () => write("down"));`;

const noteIn = (scratch: string) => join(scratch, "tools-state");

export function toolServer({ scratch, tools, env }: Launch): McpServer {
  return {
    name: "loopgate",
    command: process.execPath,
    args: ["-e", WRAPPER, noteIn(scratch), ...tools],
    env: Object.entries(env).flatMap(([name, value]) => (name.startsWith("LOOPGATE_") && value ? { name, value } : [])),
  };
}

/** "unused" if the agent has not started the server in this time. */
export async function awaitTools({ scratch }: Launch, limitMs: number): Promise<"up" | "down" | "unused"> {
  for (const end = Date.now() + limitMs; Date.now() < end; await sleep(50)) {
    const state = existsSync(noteIn(scratch)) && readFileSync(noteIn(scratch), "utf8");
    if (state === "up" || state === "down") return state;
  }
  return "unused";
}
