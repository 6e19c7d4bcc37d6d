/** How Claude Code is started under the runner, and which settings it obeys there. */
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { z } from "zod";
import { readTextFile } from "../../cli/text-file.ts";
import type { Program } from "../../process-tree.ts";
import { valueAt } from "../connect/jsonc.ts";
import type { Launch } from "../host.ts";
import { LONGEST_WAIT_MS } from "../launch.ts";
import { budgetFlags } from "./headless.ts";

/** These wait for a user at a terminal, wake the model after it has come to rest, or work outside the worktree. */
const UNSUPERVISED_TOOLS = [
  "AskUserQuestion",
  "EnterPlanMode",
  "CronCreate",
  "ScheduleWakeup",
  "Monitor",
  "Workflow",
  "EnterWorktree",
  "RemoteTrigger",
];

const SETTINGS_FILES = [".claude/settings.json", ".claude/settings.local.json"];

export function programOf(launch: Launch): Program {
  const [command, ...args] = launch.tools;
  const mcpServers = { loopgate: { command, args, alwaysLoad: true, timeout: LONGEST_WAIT_MS } };
  const root = configRoot(launch);
  return {
    cwd: launch.cwd,
    // Ours come last, because the last of two equal flags counts.
    argv: [
      "claude",
      launch.args,
      ["--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
      ["--include-partial-messages", "--permission-prompt-tool", "stdio"],
      ["--mcp-config", JSON.stringify({ mcpServers }), "--allowedTools", "mcp__loopgate"],
      ["--disallowedTools", UNSUPERVISED_TOOLS.join(",")],
      root === launch.cwd ? [] : ["--project-config-root", root],
      launch.budgetUsd === null ? [] : budgetFlags(launch.args, launch.budgetUsd),
    ].flat(),
    env: {
      ...launch.env,
      CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1",
      // Work in the background would call the model while a person decides, or while the runner checks.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
      CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS: "0",
      CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: "0",
      CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS: String(LONGEST_WAIT_MS),
    },
  };
}

/** Claude Code takes hooks, skills and agents from one folder, which is never the worktree. */
function configRoot({ checkout, scratch }: Launch): string {
  return checkout.findLast((folder) => existsSync(join(folder, ".claude"))) ?? checkout.at(-1) ?? scratch;
}

const Strings = z.array(z.string()).default([]);
export const Permissions = z
  .looseObject({ allow: Strings, ask: Strings, deny: Strings, additionalDirectories: Strings })
  .prefault({});
type Permissions = z.infer<typeof Permissions>;

/**
 * The operator's permissions, with those of each folder of the checkout. Left to itself, Claude Code reads one folder,
 * and drops its allow rules unless someone has accepted the trust dialog there, which an unattended run never shows.
 */
export function withCheckoutRules(operators: Permissions, { checkout, cwd }: Launch): Permissions {
  const all = structuredClone(operators);
  for (const folder of checkout) {
    const counterpart = resolve(cwd, relative(checkout.at(-1) ?? folder, folder));
    for (const permissions of SETTINGS_FILES.map((file) => permissionsIn(join(folder, file)))) {
      for (const list of ["allow", "ask", "deny"] as const)
        all[list].push(...permissions[list].map((rule) => anchored(rule, counterpart)));
      all.additionalDirectories.push(...permissions.additionalDirectories.map((path) => located(path, folder)));
    }
  }
  return all;
}

function permissionsIn(file: string): Permissions {
  const text = existsSync(file) ? readTextFile(file).trim() : "";
  const { data, error } = Permissions.safeParse(text ? valueAt(file, text, ["permissions"]) : undefined);
  if (data) return data;
  const field = ["permissions", ...(error.issues[0]?.path ?? [])].join(".");
  throw new Error(`${file}: "${field}" is not what Claude Code expects. Fix it, then run this again.`);
}

/** The start of `/src`, `./src` or `src/a`. The paths `//tmp` and `~/src`, and a bare name such as `.env`, need no folder. */
const PROJECT_PATH = /^(Read|Edit|Write)\((?:\.?\/(?!\/)|(?=[^/~*][^/]*\/[^)]))/;

/** A rule about the project's files is about the agent's copy of them, in the worktree. */
function anchored(rule: string, folder: string): string {
  const literal = folder.replace(/[\\*?[\]]/g, "\\$&");
  return rule.replace(PROJECT_PATH, (_, tool) => `${tool}(/${literal}/`);
}

const located = (path: string, folder: string) => (path.startsWith("~") ? path : resolve(folder, path));
