import { statSync } from "node:fs";
import { resolve } from "node:path";
import { createClient } from "../../../client/client.ts";
import { DEFAULT_TTL_SECONDS } from "../../../client/turn.ts";
import { commitStamp, gitOrNull } from "../../git/git.ts";
import { hostNamed, hostNames } from "../../hosts/index.ts";
import { PERMISSION_MODES, type Price, type Runner } from "../../runner/runner.ts";
import { type Cli, command, EXIT, usageError } from "../command.ts";
import { printable } from "../render.ts";
import { parseDuration } from "../values.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const DEFAULT_ANSWER_SECONDS = 300;
const DEFAULT_CHECK_SECONDS = 1800;

export const runCommand = command({
  name: "run",
  summary: "Drive an agent host, or run a command, for each turn. While there is no work, nothing runs.",
  arguments: { "[command...]": "After --: more flags for the host or, without --host, the agent's own command" },
  options: {
    "--host <name>": `The host to drive: ${hostNames("driver").join(", ")}`,
    "--goal <id>": "The goal to work on",
    "--check <name=command...>": "What to run when a todo names this check; may be repeated",
    "--check-timeout <duration>": "Fail a check or --setup that takes this long (default: 30m with --host, else none)",
    "--worktree": "Give each todo its own git worktree and branch; in git, --host implies it",
    "--setup <command>": "Prepares each new worktree, such as npm ci",
    "--permissions <ask|allow|deny>": "What becomes of a host's request that is not safe by default (default ask)",
    "--allow <pattern...>": "A command or tool that the host may use unasked; * stands for any text; may be repeated",
    "--answer-wait <duration>": "How long a host waits for a person before its turn ends (default 5m)",
    "--price <input,cached,output>": "Dollars for a million tokens, for a host that reports none",
    "--idle <duration>": "End a turn whose host has shown no life for this long (default 15m)",
    "--time-limit <duration>": "End a turn that has worked this long (default: 30m for gemini and acp, else none)",
    "--ttl <duration>": "The lease, renewed while the agent works: how long a crash holds a todo (default 5m)",
    "--resume": "Take over this agent's open turn, after a crash",
    "--once": "Take at most one turn; exit 1 if there was none",
    "--until-idle": "Exit when the goal has nothing left to do",
  },
  examples: [
    'loopgate run --host claude-code --check tests="npm test" --setup "npm ci"',
    'loopgate run --host codex --price 1.25,0.125,10 --allow "npm install *"',
    "loopgate run --host acp -- my-agent --acp",
    "loopgate run --once -- ./agent.sh",
  ],
  async run(cli) {
    if (process.platform === "win32")
      throw usageError("The runner needs POSIX process groups. On Windows, run it in WSL.");
    const settings = await settingsOf(cli);
    const { url, token } = cli.identity("agent");
    const goal = await cli.goal("agent");
    const { runTurns } = await import("../../runner/loop.ts");

    const stopping = new AbortController();
    const stop = () => stopping.abort(new Error("The runner was stopped."));
    for (const name of STOP_SIGNALS) process.on(name, stop);
    try {
      const ran = await runTurns({
        ...settings,
        client: createClient({ url, token }),
        goal,
        manifest: cli.manifest,
        cwd: cli.cwd,
        env: cli.env,
        signal: stopping.signal,
        log: (line) => cli.warn(printable(`loopgate: ${line}`)),
        relay: (stream, text) => process[stream].write(text),
      });
      return settings.until === "once" && !ran ? EXIT.no : EXIT.ok;
    } finally {
      for (const name of STOP_SIGNALS) process.off(name, stop);
    }
  },
});

async function settingsOf({ options, args, cwd }: Cli) {
  const text = (name: string) => (typeof options[name] === "string" ? options[name] : null);
  const list = (name: string) => [options[name] ?? []].flat().map(String);
  const duration = (flag: string, name: string) => {
    const seconds = text(name) === null ? null : parseDuration(flag, text(name) ?? "");
    if (seconds === 0) throw usageError(`${flag} must be at least 1 second.`);
    return seconds;
  };

  const host = text("host") === null ? null : hostNamed(text("host") ?? "", "driver");
  if (args.length === 0 && !host?.program) {
    const names = hostNames("driver").join(", ");
    throw usageError(
      host
        ? `--host ${host.name} needs the agent's command after --, such as: -- my-agent --acp`
        : `Say what to run: --host with one of ${names}, or a command after --.`,
    );
  }
  if (host?.program && args[0] && !args[0].startsWith("-"))
    throw usageError(
      `"${args[0]}" is no flag of ${host.title}. Put a command with spaces in quotes, as in --check tests="npm test".`,
    );
  const hostOnly = { "--permissions": "permissions", "--allow": "allow", "--answer-wait": "answerWait" };
  for (const [flag, name] of Object.entries(hostOnly))
    if (!host && options[name] !== undefined)
      throw usageError(`${flag} needs --host: a command asks the runner nothing.`);

  const inGit = host !== null && (await gitOrNull(cwd, "rev-parse", "--git-dir")) !== null;
  const worktree = options.worktree === true || inGit;
  if (worktree && !(await commitStamp(cwd)))
    throw usageError(
      `${inGit ? "--host gives each todo a worktree, which" : "--worktree"} needs a git repository with a commit.`,
    );
  if (!worktree && text("setup") !== null)
    throw usageError("--setup prepares a new worktree, so it needs a git repository, and --host or --worktree.");

  const mode = text("permissions")?.trim().toLowerCase() ?? "ask";
  const permissions = PERMISSION_MODES.find((one) => one === mode);
  if (!permissions) throw usageError(`--permissions needs ask, allow or deny, not "${mode}".`);
  const allow = list("allow").map((pattern) => pattern.trim().replace(/\s+/g, " "));
  if (allow.includes("")) throw usageError('--allow needs a command or a pattern, such as "npm install *".');

  return {
    host,
    args: host?.program ? args : fromFolder(cwd, args, host !== null),
    checks: new Map(list("check").map(parseCheck)),
    worktree,
    setup: text("setup"),
    permissions,
    allow,
    price: text("price") === null ? null : parsePrice(text("price") ?? ""),
    idleSeconds: duration("--idle", "idle"),
    timeLimitSeconds: duration("--time-limit", "timeLimit"),
    checkSeconds: duration("--check-timeout", "checkTimeout") ?? (host ? DEFAULT_CHECK_SECONDS : null),
    answerSeconds: duration("--answer-wait", "answerWait") ?? DEFAULT_ANSWER_SECONDS,
    ttlSeconds: duration("--ttl", "ttl") ?? DEFAULT_TTL_SECONDS,
    resume: options.resume === true,
    until: options.once ? "once" : options.untilIdle ? "idle" : "stopped",
  } satisfies Partial<Runner>;
}

/** `./agent.sh` means this folder's, wherever the command starts. So does any file that an ACP agent's command names. */
function fromFolder(cwd: string, [program = "", ...rest]: string[], withFiles: boolean): string[] {
  const isFile = (word: string) =>
    word.length < 256 && statSync(resolve(cwd, word), { throwIfNoEntry: false })?.isFile();
  return [
    program.includes("/") ? resolve(cwd, program) : program,
    ...rest.map((word) => (withFiles && isFile(word) ? resolve(cwd, word) : word)),
  ];
}

function parseCheck(pair: string): [string, string] {
  const [, name, line] = /^\s*([^=\s][^=]*?)\s*=\s*(\S.*)$/s.exec(pair) ?? [];
  if (!name || !line) throw usageError(`--check needs <name>=<command>, such as tests="npm test", not "${pair}".`);
  return [name.toLowerCase(), line.trimEnd()];
}

function parsePrice(typed: string): Price {
  const amounts = typed.split(",").map((part) => Number(/^\s*\$?(\d+\.?\d*|\.\d+)\s*$/.exec(part)?.[1]));
  const [input = 0, cached = 0, output = 0] = amounts;
  if (amounts.length === 3 && amounts.every(Number.isFinite)) return { input, cached, output };
  throw usageError(
    `--price needs three amounts, in dollars for a million input, cached and output tokens, such as 1.25,0.125,10, not "${typed}".`,
  );
}
