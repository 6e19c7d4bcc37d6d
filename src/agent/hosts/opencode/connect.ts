import { existsSync } from "node:fs";
import { join } from "node:path";
import { jsonEntry, ownFile } from "../connect/edits.ts";
import { instructionsIn, RESUME_TURN, START_LOOP } from "../connect/entries.ts";
import { PLAIN_DIALECT } from "../hooks/dialects.ts";
import type { ConnectProfile } from "../host.ts";

export const PLUGIN_FILE = ".opencode/plugins/loopgate.js";

export const connect: ConnectProfile = {
  edits: ({ folder, program }) => [
    jsonEntry(existsSync(join(folder, "opencode.jsonc")) ? "opencode.jsonc" : "opencode.json", ["mcp", "loopgate"], {
      type: "local",
      command: [...program, "mcp"],
      environment: { LOOPGATE_HOST: "opencode" },
    }),
    ownFile(PLUGIN_FILE, opencodePlugin(program)),
    instructionsIn(),
  ],
  dialect: PLAIN_DIALECT,
  loops: { "In OpenCode": START_LOOP },
  resume: `\`opencode --continue\`, ${RESUME_TURN}`,
};

/** OpenCode has plugins instead of hooks. This one only relays to `loopgate hook`. */
export function opencodePlugin(program: string[]): string {
  return `// Written by \`loopgate connect opencode\`; \`--undo\` removes it.
import { execFile } from "node:child_process";

const [program, ...args] = ${JSON.stringify(program)};

function hook(event, cwd, input) {
  return new Promise((resolve, reject) => {
    const done = (error, stdout) => (error ? reject(error) : resolve(stdout));
    const child = execFile(program, [...args, "hook", "opencode", event], { cwd, timeout: 30000 }, done);
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(input));
  }).then((stdout) => JSON.parse(stdout || "{}"));
}

export const Loopgate = async ({ directory }) => {
  const briefs = new Map();
  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!briefs.has(sessionID)) briefs.set(sessionID, hook("start", directory, {}).catch(() => ({})));
      const { context } = await briefs.get(sessionID);
      if (context) output.system.push(context);
    },
    "tool.execute.before": async ({ tool }, { args: call }) => {
      if (tool !== "bash") return;
      const { deny } = await hook("shell", directory, { command: call.command, cwd: call.workdir });
      if (deny) throw new Error(deny);
    },
  };
};
`;
}
