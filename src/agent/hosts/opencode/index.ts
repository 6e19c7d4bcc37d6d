import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Env } from "../../../shared/environment.ts";
import { isRecord } from "../../../shared/json.ts";
import { jsonEntry, ownFile } from "../connect/edits.ts";
import { instructionsIn, RESUME_TURN, START_LOOP } from "../connect/entries.ts";
import { PLAIN_DIALECT } from "../hooks/dialects.ts";
import type { ConnectProfile, Headless, Host, HostEvent, Usage } from "../host.ts";
import { flagValue } from "../launch.ts";
import { activityOf, addUsage, DENIED_BY_RULE, denialOf, REJECTED, readError } from "./parts.ts";

const PLUGIN_FILE = ".opencode/plugins/loopgate.js";

const connect: ConnectProfile = {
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

/** Only real tools count, since a model may also make up a name. */
const WITHHELD_TOOL = /unavailable tool '(bash|read|write|edit|webfetch|task|loopgate_\w+)'/;

const headless: Headless = { reader, guardFile: PLUGIN_FILE, whyUnguarded };

function reader(): (event: Record<string, unknown>) => HostEvent[] | null {
  let usage: Usage | undefined;
  return ({ type, part, error }) => {
    if (type === "error" && isRecord(error)) {
      const { message, failure } = readError(error);
      const result: HostEvent = { type: "result", error: message };
      return failure ? [{ type: "provider", failure }, result] : [result];
    }
    if (!isRecord(part)) return null;
    switch (type) {
      case "step_start":
      case "reasoning":
        return [{ type: "activity" }];
      case "text":
        return typeof part.text === "string" && part.text.trim() ? [{ type: "message", text: part.text }] : [];
      case "tool_use":
        return readToolUse(String(part.tool), isRecord(part.state) ? part.state : {});
      case "step_finish": {
        const events: HostEvent[] = [];
        if ("tokens" in part || "cost" in part) events.push({ type: "usage", usage: (usage = addUsage(usage, part)) });
        return part.reason === "stop" ? [...events, { type: "result" }] : events;
      }
      default:
        return null;
    }
  };
}

function readToolUse(tool: string, { input, error }: Record<string, unknown>): HostEvent[] {
  // A tool that the settings deny outright is not offered, and OpenCode turns a call to it into one to `invalid`.
  const withheld = tool === "invalid" && isRecord(input) && WITHHELD_TOOL.exec(String(input.error))?.[1];
  if (withheld) return [denialOf(withheld, {})];
  const refused = typeof error === "string" && (DENIED_BY_RULE.test(error) || REJECTED.test(error));
  return [refused ? denialOf(tool, input) : activityOf(tool, input)];
}

async function whyUnguarded(folder: string, args: readonly string[], env: Env): Promise<string | null> {
  const given = (flag: string) => args.some((arg) => arg === flag || arg.startsWith(`${flag}=`));
  const variable = ["OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"].find((name) =>
    /^(1|true)$/i.test(env[name] ?? ""),
  );
  const switchedOffBy = given("--pure") ? "--pure" : variable;
  if (switchedOffBy) return `${switchedOffBy} makes OpenCode skip the project's plugins.`;
  if (given("--attach")) return "--attach hands the work to a server whose plugins Loopgate cannot see.";

  const start = resolve(folder, flagValue(args, "--dir") ?? "");
  for (let here = start; !existsSync(join(here, PLUGIN_FILE)); here = dirname(here)) {
    if (existsSync(join(here, ".git")) || here === dirname(here)) return `${join(start, PLUGIN_FILE)} is missing.`;
  }
  return null;
}

export const opencode: Host = {
  name: "opencode",
  title: "OpenCode",
  program: "opencode",
  connect,
  headless,
  driver: {
    install: "npm install -g opencode-ai",
    testedVersion: "1.19.5",
    meters: "dollars",
    start: async (launch) => (await import("./driver.ts")).start(launch),
  },
};
