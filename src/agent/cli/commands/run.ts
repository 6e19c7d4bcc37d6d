import { resolve } from "node:path";
import { createClient } from "../../../client/client.ts";
import { DEFAULT_TTL_SECONDS } from "../../../client/turn.ts";
import { commitStamp } from "../../git/stamp.ts";
import { runTurns } from "../../runner/loop.ts";
import { command } from "../command.ts";
import { EXIT, usageError } from "../exit.ts";
import { printable } from "../render.ts";
import { parseDuration } from "../values.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export default command({
  summary: "Run a command for each turn, with the brief on its stdin. While there is no work, nothing runs.",
  arguments: { "<command...>": "After --: the agent's command and its arguments" },
  options: {
    "--goal <id>": "The goal to work on",
    "--check <name=command...>": "What to run when a todo names this check; may be repeated",
    "--worktree": "Give each todo its own git worktree and branch",
    "--ttl <duration>": "The lease, renewed while the command runs: how long a crash holds a todo (default 5m)",
    "--resume": "Take over this agent's open turn, after a crash",
    "--once": "Take at most one turn; exit 1 if there was none",
    "--until-idle": "Exit when the goal has nothing left to do",
  },
  examples: [
    'loopgate run --check tests="npm test" --worktree -- claude -p --output-format json',
    "loopgate run --once -- ./agent.sh",
  ],
  async run(cli) {
    const { options, args, cwd } = cli;
    if (process.platform === "win32")
      throw usageError("The runner needs POSIX process groups. On Windows, run it in WSL.");
    const checks = new Map([options.check ?? []].flat().map((pair) => parseCheck(String(pair))));
    const ttlSeconds = typeof options.ttl === "string" ? parseDuration("--ttl", options.ttl) : DEFAULT_TTL_SECONDS;
    if (options.worktree && !(await commitStamp(cwd)))
      throw usageError("--worktree needs a git repository with a commit.");
    const { url, token } = cli.identity("agent");
    const goal = await cli.goal("agent");
    const [program = "", ...rest] = args;

    const stopping = new AbortController();
    const stop = () => stopping.abort(new Error("The runner was stopped."));
    for (const name of STOP_SIGNALS) process.on(name, stop);
    try {
      const ran = await runTurns({
        client: createClient({ url, token }),
        token,
        goal,
        // `./agent.sh` means this folder's, also when the command starts in a worktree.
        command: [program.includes("/") ? resolve(cwd, program) : program, ...rest],
        checks,
        worktree: options.worktree === true,
        ttlSeconds,
        resume: options.resume === true,
        until: options.once ? "once" : options.untilIdle ? "idle" : "stopped",
        cwd,
        env: cli.env,
        signal: stopping.signal,
        log: (line) => cli.warn(printable(`loopgate: ${line}`)),
        relay: (stream, text) => process[stream].write(text),
      });
      return options.once && !ran ? EXIT.no : EXIT.ok;
    } finally {
      for (const name of STOP_SIGNALS) process.off(name, stop);
    }
  },
});

function parseCheck(pair: string): [string, string] {
  const [, name, line] = /^\s*([^=\s][^=]*?)\s*=\s*(\S.*)$/s.exec(pair) ?? [];
  if (!name || !line) throw usageError(`--check needs <name>=<command>, such as tests="npm test", not "${pair}".`);
  return [name.toLowerCase(), line];
}
