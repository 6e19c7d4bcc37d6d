/** How Codex is started: its flags, and the settings of its thread. None of them is written to a file. */
import { usageError } from "../../cli/command.ts";
import type { Launch } from "../host.ts";
import type { ListedHook } from "./app-server.ts";

/** Stands for no limit. It must not be reached: when a hook times out, Codex runs the command. */
const YEAR_SECONDS = 365 * 86_400;

const TAKES_VALUE = /^(-[cm]|--(?:config|enable|disable|model)(?==|$))=?(.+)?$/s;

/** The flags among these that `codex app-server` understands, with `--model` as a setting, and all other arguments. */
export function splitArguments(args: readonly string[]): { settings: string[]; others: string[] } {
  const [settings, others]: [string[], string[]] = [[], []];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    const [, flag, attached] = TAKES_VALUE.exec(arg) ?? [];
    if (!flag) {
      others.push(arg);
      continue;
    }
    const value = attached ?? args[++at] ?? "";
    settings.push(...(/^(-m|--model)$/.test(flag) ? ["-c", `model=${JSON.stringify(value)}`] : [flag, value]));
  }
  return { settings, others };
}

/** Ours come last, so that they win over the operator's. */
export function serverArguments(args: readonly string[], hookCommand: string): string[] {
  const { settings, others } = splitArguments(args);
  if (others.length > 0) {
    throw usageError(
      `Codex cannot be given "${others[0]}" here, because the runner sets its sandbox and approvals. After --, use only --model, -c key=value, --enable and --disable.`,
    );
  }
  const hooks = `hooks=[{type="command",command=${JSON.stringify(hookCommand)},timeout=${YEAR_SECONDS}}]`;
  const ours = [
    "features.hooks=true",
    `hooks.PreToolUse=[{matcher="^(Bash|request_user_input.*)$",${hooks}}]`,
    `hooks.PostModelRequest=[{${hooks}}]`,
  ];
  return [...settings, ...ours.flatMap((setting) => ["-c", setting])];
}

/** There is no `cwd` here: given one, Codex marks it as trusted in the user's config.toml, and obeys its settings. */
export function threadSettings({ cwd, tools: [command, ...args], env }: Launch, hooks: ListedHook[]): object {
  return {
    approvalPolicy: "on-request",
    approvalsReviewer: "user",
    sandbox: "workspace-write",
    environments: [{ environmentId: "local", cwd }],
    config: {
      "hooks.state": Object.fromEntries(
        hooks.map((hook) => [hook.key, { enabled: true, trusted_hash: hook.currentHash }]),
      ),
      // This is merged into the entry that `connect` wrote, so it also sets what a user may have changed there.
      "mcp_servers.loopgate": {
        command,
        args,
        cwd,
        env_vars: Object.keys(env).filter((name) => name.startsWith("LOOPGATE_")),
        enabled: true,
        required: true,
        disabled_tools: [],
        default_tools_approval_mode: "approve",
        startup_timeout_sec: 60,
        tool_timeout_sec: YEAR_SECONDS,
      },
      // Otherwise the model is called every 30 seconds while a tool waits, and whenever a note arrives.
      "features.code_mode.default_exec_yield_time_ms": YEAR_SECONDS * 1000,
      "features.instant_interrupt": false,
      // What is typed into a terminal passes no hook.
      "features.unified_exec_tty": false,
      // With a goal of its own, Codex would begin turns that nobody asked for.
      "features.goals": false,
    },
  };
}
