import { messageOf } from "../../../shared/errors.ts";
import { judgeCommand, reasonToGoOn, startContext } from "../../hosts/hooks/answers.ts";
import type { Dialect, HookInput } from "../../hosts/hooks/dialects.ts";
import { hostNamed } from "../../hosts/index.ts";
import { type Cli, command, usageError } from "../command.ts";
import { connectionsAround } from "../identity.ts";
import { readInput } from "../text-file.ts";

interface Hook {
  answer(cli: Cli, dialect: Dialect, input: HookInput, signal: AbortSignal): Promise<object | null>;
  onError(dialect: Dialect, message: string): object | null;
}

/** Well inside the hosts' own limit, after which they would run the command unchecked. */
const DEADLINE_MS = 10_000;

const HOOKS: Record<string, Hook> = {
  start: {
    async answer(cli, dialect, _input, signal) {
      const context = await startContext(cli, signal);
      return context ? dialect.context(context) : null;
    },
    onError: (dialect, message) => dialect.context(`Loopgate could not be read: ${message}`),
  },
  shell: {
    async answer(cli, dialect, input, signal) {
      const answer = await judgeCommand(cli, input, signal);
      if (typeof answer === "object") return dialect.deny(answer.deny);
      return (answer === "granted" && dialect.granted) || dialect.pass;
    },
    onError: (dialect, message) => dialect.deny(`Loopgate could not check this command, so it is denied: ${message}`),
  },
  stop: {
    async answer(cli, dialect, input, signal) {
      const reason = await reasonToGoOn(cli, input, signal);
      return reason ? dialect.goOn(reason) : null;
    },
    onError: () => null,
  },
};

export const hookCommand = command({
  name: "hook",
  summary: "Answer a host's hook. `loopgate connect` writes these calls; people need not run them.",
  arguments: { "<host>": "The host that calls", "<event>": "start, shell or stop" },
  examples: [`echo '{"command": "git push"}' | loopgate hook shell shell`],
  async run(cli) {
    const [typedHost = "", event = ""] = cli.args;
    const { name: host, connect } = hostNamed(typedHost, "connect");
    const hook = Object.hasOwn(HOOKS, event) ? HOOKS[event] : undefined;
    if (!hook) throw usageError(`There is no hook "${event}". Choose from: ${Object.keys(HOOKS).join(", ")}.`);
    let answer: object | null;
    try {
      const input = JSON.parse((await readInput(cli, "-")) || "{}") as HookInput;
      // Cursor runs Claude Code's hooks as well as its own, and one command must not use two grants.
      if (host === "claude-code" && input.cursor_version && connectionsAround(cli).some((one) => one.host === "cursor"))
        return;
      answer = await hook.answer(cli, connect.dialect, input, AbortSignal.timeout(DEADLINE_MS));
    } catch (error) {
      answer = hook.onError(connect.dialect, messageOf(error));
    }
    if (answer) cli.print(JSON.stringify(answer));
  },
});
