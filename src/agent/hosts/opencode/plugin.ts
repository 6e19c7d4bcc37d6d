/** The plugin through which the driver sees each tool call and model call first, and the socket on which it answers. */
import { once } from "node:events";
import { realpathSync, writeFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import type { Launch, PermissionAnswer } from "../host.ts";
import { LONGEST_WAIT_MS, refusalFor } from "../launch.ts";
import { workingFolders } from "./settings.ts";

/** These only steer OpenCode as it starts. The agent's commands and the MCP servers get the user's own values. */
const RESTORED = ["XDG_CONFIG_HOME", "OPENCODE_TEST_HOME", "OPENCODE_SERVER_PASSWORD"];

const Action = z.enum(["allow", "ask", "deny"]);
const Rules = z.record(z.string(), z.union([Action, z.record(z.string(), Action)]));

const Notice = z.discriminatedUnion("type", [
  /** The user's own rules, before the plugin adds to them. */
  z.object({ type: z.literal("ready"), shared: Rules, byAgent: z.record(z.string(), Rules) }),
  z.object({
    type: z.literal("tool"),
    id: z.string(),
    tool: z.string(),
    input: z.record(z.string(), z.unknown()),
    agent: z.string().default(""),
  }),
  /** A shell is about to start, after any prompts. */
  z.object({ type: z.literal("spawn"), id: z.string().default("") }),
  z.object({ type: z.literal("model"), session: z.string() }),
]);
export type Notice = z.infer<typeof Notice>;

const SOURCE = `
import { connect } from "node:net";

// Each notice has a connection of its own, with no time limit. Anything but a yes throws, which blocks the call.
const notify = (notice) =>
  new Promise((resolve, reject) => {
    let answer = "";
    const socket = connect(SETUP.socket).setEncoding("utf8");
    socket.on("data", (text) => (answer += text)).on("error", reject).on("close", () => resolve(answer));
    socket.write(JSON.stringify(notice) + "\\n");
  }).then((answer) => {
    const verdict = JSON.parse(answer);
    if (!verdict.allow) throw new Error(verdict.message);
  });

// The last rule that matches wins. These keys are patterns, so that they do not take the place of the user's.
const FORCED = { "bas?": "ask", "loopgat?_*": "allow", "questio?": "deny", "plan_ente?": "deny" };

export const LoopgateRunner = async () => {
  for (const [name, value] of SETUP.restored) {
    if (value === null) delete process.env[name];
    else process.env[name] = value;
  }
  // OpenCode imports the plugins in its folder even when it is told to ignore the settings there.
  if (SETUP.untrusted) {
    const empty = () => ({ contents: "export {}", loader: "js" });
    Bun.plugin({ name: "loopgate", setup: (build) => build.onLoad({ filter: new RegExp(SETUP.untrusted) }, empty) });
  }
  const agents = new Map();
  return {
    async config(config) {
      const named = Object.entries(config.agent ?? {});
      const byAgent = Object.fromEntries(named.map(([name, agent]) => [name, agent.permission ?? {}]));
      const shared = config.permission ?? {};
      for (const owner of [config, ...named.map(([, agent]) => agent)]) owner.permission = { ...owner.permission, ...FORCED };
      config.mcp = { ...config.mcp, loopgate: SETUP.mcp };
      config.experimental = { ...config.experimental, continue_loop_on_deny: true };
      config.snapshot = false;
      await notify({ type: "ready", shared, byAgent });
    },
    "chat.message": async ({ sessionID }, { message }) => void agents.set(sessionID, message.agent),
    "chat.params": ({ sessionID }) => notify({ type: "model", session: sessionID }),
    "tool.execute.before": ({ tool, sessionID, callID }, { args }) =>
      notify({ type: "tool", id: sessionID + callID, tool, input: args ?? {}, agent: agents.get(sessionID) }),
    "shell.env": ({ sessionID, callID }) => notify({ type: "spawn", id: sessionID && sessionID + callID }),
  };
};
`;

/** Writes the plugin and listens for it. Whoever else connects can only ask, and never answer. */
export async function servePlugin(launch: Launch, answer: (notice: Notice) => Promise<PermissionAnswer>) {
  const [top = launch.cwd] = workingFolders(launch);
  const setup = {
    socket: join(launch.scratch, "guard.sock"),
    restored: RESTORED.map((name) => [name, launch.env[name] ?? null]),
    untrusted: launch.checkout.includes(top) ? null : `^${realpathSync(top).replace(/[^\w/-]/g, "\\$&")}/`,
    mcp: { type: "local", command: launch.tools, timeout: LONGEST_WAIT_MS },
  };
  const file = join(launch.scratch, "guard.js");
  writeFileSync(file, `const SETUP = ${JSON.stringify(setup)};\n${SOURCE}`, { mode: 0o600 });

  async function respond(socket: Socket): Promise<PermissionAnswer> {
    const [line] = await once(createInterface({ input: socket }), "line");
    return answer(Notice.parse(JSON.parse(line)));
  }
  const server = createServer((socket) => {
    socket.on("error", () => {});
    void respond(socket)
      .catch(refusalFor)
      .then((verdict) => socket.end(JSON.stringify(verdict)));
  });
  await once(server.listen(setup.socket), "listening");
  return { url: pathToFileURL(file).href, close: () => void server.close() };
}
