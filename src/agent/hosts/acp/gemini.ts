/** What it takes to guard Gemini CLI over the Agent Client Protocol. */
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import { stringify as toToml } from "smol-toml";
import { usageError } from "../../cli/command.ts";
import type { Launch, ProviderFailure, Session, ShellRequest } from "../host.ts";
import { start as startAgent } from "./driver.ts";
import { textsOf } from "./permissions.ts";
import { errorSentence } from "./progress.ts";

const SYSTEM_FOLDER = process.platform === "darwin" ? "/Library/Application Support/GeminiCli" : "/etc/gemini-cli";
const ALLOWED_FLAGS = ["-m", "--model", "-e", "--extensions", "--include-directories", "--policy", "--allowed-tools"];

/** An administrator's rules outrank all of the user's. */
const POLICY = [
  // Without a pattern, Gemini skips the question for a command that it takes to be safe.
  { toolName: "run_shell_command", argsPattern: "command", decision: "ask_user" },
  { toolName: "*", mcpName: "loopgate", decision: "allow" },
  // A subagent's requests for permission never reach the client, and nobody is there to approve a plan.
  { toolName: ["invoke_agent", "enter_plan_mode"], decision: "deny" },
].map((rule) => ({ ...rule, priority: 999 }));

/** In a `.env` file, these change where Gemini sends its key, or what it and its shells run. */
const STEERS_GEMINI =
  /^\s*(export\s+)?((GEMINI|GOOGLE|CODE_ASSIST|SANDBOX|SEATBELT|GIT|LD|DYLD|BASH|NPM_CONFIG)(_\w*)?|NODE_(OPTIONS|PATH|EXTRA\w+|TLS\w+)|\w*_PROXY)\s*[=:]/i;
const RETRIES_OF_A_BLIP = 3;

export async function start(launch: Launch): Promise<Session> {
  const flag = launch.args.find((arg) => arg.startsWith("-") && !ALLOWED_FLAGS.includes(arg.split("=")[0] ?? ""));
  if (flag)
    throw usageError(`Gemini CLI cannot be guarded with ${flag}. After --, use only ${ALLOWED_FLAGS.join(", ")}.`);
  requireNoSystemPolicy();
  requireUsersOwnSettings(launch);
  const policy = join(launch.scratch, "policy.toml");
  writeFileSync(policy, toToml({ rule: POLICY }));
  const instructions = ["GEMINI.md", "AGENTS.md", "CLAUDE.md"].find((file) => existsSync(join(launch.cwd, file)));
  return startAgent(launch, {
    title: "Gemini CLI",
    argv: ["gemini", ...launch.args, "--acp", "--approval-mode", "default", "--admin-policy", policy],
    // In a folder that it does not trust, Gemini starts no MCP server, not even ours.
    env: { ...launch.env, GEMINI_CLI_TRUST_WORKSPACE: "true" },
    preface: instructions && instructions !== "GEMINI.md" ? `Read ${instructions} first, and follow it.` : undefined,
    startsToolsAtOnce: true,
    countsThoughtsApart: true,
    shellRequest: (call) => shellRequest(call, launch.cwd),
    retry,
  });
}

/** Beside an administrator's policy Gemini ignores ours, or else ours would take its place. */
function requireNoSystemPolicy(): void {
  const policies = join(SYSTEM_FOLDER, "policies");
  const hasPolicies = existsSync(policies) && readdirSync(policies).some((name) => name.endsWith(".toml"));
  if (hasPolicies || textOf(join(SYSTEM_FOLDER, "settings.json")).includes("adminPolicyPaths")) {
    throw new Error(
      `Gemini CLI cannot be given Loopgate's policy, because ${SYSTEM_FOLDER} holds an administrator's. If that makes every shell command ask, use: --host acp -- gemini --acp`,
    );
  }
}

/** Gemini cannot be told to pass over a trusted folder's settings. It reads them only as the session starts. */
function requireUsersOwnSettings({ cwd, checkout }: Launch): void {
  const folders = checkout.length > 0 ? checkout.toReversed() : [null];
  for (const [depth, own] of folders.entries()) {
    for (const file of [".gemini/settings.json", ".gemini/.env", ".env"]) {
      const path = join(cwd, "../".repeat(depth), file);
      const [found, usersOwn] = [textOf(path), own ? textOf(join(own, file)) : ""];
      const isForeign =
        file === ".env"
          ? found.split(/[\r\n]/).some((line) => STEERS_GEMINI.test(line) && !usersOwn.split(/[\r\n]/).includes(line))
          : found !== "" && found !== usersOwn;
      if (isForeign) {
        throw new Error(
          `Gemini CLI would obey ${path}, which is not the same as in your checkout, so an agent may have written it. Read it, and then delete it or copy it to your checkout.`,
        );
      }
    }
  }
}

function textOf(file: string): string {
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}

/** The title is the exact command. The text reads "[in <folder>] (<reason>) [background]", with parts left out. */
function shellRequest(call: ToolCallUpdate, cwd: string): ShellRequest {
  const [, folder = "", reason] =
    /^\[(?:in (.*?)|current working directory .*?)\](?: \((.*)\))?(?: \[background\])?$/s.exec(
      textsOf(call)[0] ?? "",
    ) ?? [];
  return { kind: "shell", command: call.title ?? "", cwd: resolve(cwd, folder), reason };
}

/** The model's own thoughts begin with a subject in bold, so they cannot pass for this. */
export function retry(thought: string): { failure: ProviderFailure | null } | null {
  const [, attempt, error = "", seconds] = /^\[Retry (\d+)\/\d+\] (.*)\. Retrying in (\d+)s/s.exec(thought) ?? [];
  if (!attempt) return null;
  if (Number(attempt) <= RETRIES_OF_A_BLIP && Number(seconds) <= 60) return { failure: null };
  const message = errorSentence(error);
  if (!/quota|exhausted|\b429\b/i.test(error)) return { failure: { cause: "outage", message } };
  return { failure: { cause: "rate_limit", message, resetAt: Date.now() + Number(seconds) * 1000 } };
}
