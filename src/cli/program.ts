import { Command as Commander, CommanderError, Option } from "commander";
import { isLoopgateError, messageOf } from "../client/errors.ts";
import type { Cli, Command, Terminal } from "./command.ts";
import { EXIT, exitCodeOf } from "./exit.ts";
import { bodyOf, type Flag, flagsOf, placeholderOf } from "./flags.ts";
import { examplesOf, nounSummary, ROOT_HELP } from "./help.ts";
import { translateLoopx } from "./loopx-names.ts";
import type { CommandEntry, Manifest } from "./manifest/types.ts";
import { runOperation } from "./operation.ts";
import { printable, render } from "./render.ts";
import { openSession } from "./session.ts";

export interface Program {
  manifest: Manifest;
  loadCommand(name: string): Promise<Command>;
}

/** Runs one command line and returns its exit code. */
export async function runCli(typed: string[], terminal: Terminal, program: Program): Promise<number> {
  let json = typed.includes("--json");
  let exitCode: number = EXIT.ok;
  try {
    const argv = translateLoopx(typed, terminal.warn);
    json = argv.slice(0, argv[0] === "run" ? argv.indexOf("--") : undefined).includes("--json");
    const root = new Commander("loopgate")
      .description("A control plane for long-running AI agents.")
      .version(program.manifest.version)
      .enablePositionalOptions()
      .exitOverride()
      .configureOutput({
        writeOut: (text) => terminal.print(text.trimEnd()),
        writeErr: (text) => terminal.warn(text.trimEnd()),
      })
      .addHelpText("after", ROOT_HELP);
    for (const entry of entriesOf(program.manifest)) {
      const words = entry.name.split(".");
      const leaf = words.reduce(subcommand, root).description(entry.summary);
      // Declaring every command's flags would slow every call.
      if (words.every((word) => argv.includes(word))) {
        declare(leaf, entry, terminal, program, (code) => {
          exitCode = code;
        });
      }
    }
    for (const noun of root.commands) if (!noun.description()) noun.description(nounSummary(noun));
    await root.parseAsync(argv, { from: "user" });
    return exitCode;
  } catch (error) {
    return report(error, terminal, json);
  }
}

function entriesOf({ commands, operations }: Manifest): CommandEntry[] {
  const written = new Set(commands.map((entry) => entry.name));
  const derived = operations
    .filter(({ name }) => !written.has(name))
    .map(({ name, summary }) => ({ name, summary, operation: name }));
  return [...derived, ...commands].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function subcommand(parent: Commander, word: string): Commander {
  return parent.commands.find((child) => child.name() === word) ?? parent.command(word).helpCommand(false);
}

function declare(
  leaf: Commander,
  entry: CommandEntry,
  terminal: Terminal,
  program: Program,
  exit: (code: number) => void,
) {
  const { manifest } = program;
  const operation = manifest.operations.find(({ name }) => name === entry.operation);
  const taken = (name: string) => leaf.options.some((option) => option.long === `--${name}`);
  for (const [name, help] of Object.entries(entry.arguments ?? {})) leaf.argument(name, help);
  for (const [flags, help] of Object.entries(entry.options ?? {})) {
    const option = new Option(flags.replace("...>", ">"), help);
    if (flags.includes("...>")) option.argParser((value, all: string[] | undefined) => [...(all ?? []), value]);
    leaf.addOption(option);
  }
  const given: [Flag, string][] = [];
  for (const flag of operation ? flagsOf(operation).filter(({ name }) => !taken(name)) : []) {
    leaf.addOption(new Option(`--${flag.name} ${placeholderOf(flag)}`, flag.help).hideHelp(flag.help === undefined));
    leaf.on(`option:${flag.name}`, (value: string | null) => given.push([flag, value ?? "true"]));
  }
  for (const [name, value, help] of [...(operation ? OPERATION_OPTIONS : []), ...COMMON_OPTIONS]) {
    if (!taken(name)) leaf.addOption(new Option(`--${name} ${value}`.trim(), help).helpGroup("For any command:"));
  }
  leaf.addHelpText("after", examplesOf(entry, operation));

  leaf.action(async () => {
    const options = leaf.opts<Cli["options"]>();
    const text = (name: string) => (typeof options[name] === "string" ? options[name] : undefined);
    const json = options.json === true;
    let body: Promise<Record<string, unknown>> | undefined;
    const cli: Cli = {
      ...terminal,
      ...openSession(terminal, manifest, {
        operation,
        goal: text("goal") ?? text("goalId"),
        admin: options.admin === true,
        agent: text("agentId"),
        host: entry.name === "hook" ? leaf.args[0] : undefined,
        idempotencyKey: text("idempotencyKey"),
      }),
      manifest,
      args: leaf.args,
      options,
      json,
      input: () => (body ??= bodyOf(terminal, text("body"), given)),
      show: (reply, shown) => terminal.print(json ? JSON.stringify(reply) : printable(shown ?? render(reply))),
    };
    const written = manifest.commands.includes(entry);
    exit(
      (await (written ? (await program.loadCommand(entry.name)).run(cli) : runOperation(cli, entry.name))) ?? EXIT.ok,
    );
  });
}

const OPERATION_OPTIONS = [
  ["body", "<json|file|->", "The whole body as JSON, from a file or from stdin; flags override it"],
  ["idempotency-key", "<key>", "Makes running this command again safe"],
] as const;

const COMMON_OPTIONS = [
  ["json", "", "Print JSON"],
  ["agent-id", "<id>", "Act as this agent, where several are connected"],
  ["admin", "", "Act as the admin"],
] as const;

function report(error: unknown, terminal: Terminal, json: boolean): number {
  const usage = error instanceof CommanderError;
  if (usage && error.exitCode === 0) return EXIT.ok;
  const code = usage ? "invalid_input" : isLoopgateError(error) ? error.code : "failed";
  if (json) terminal.print(JSON.stringify({ error: { code, message: messageOf(error) } }));
  // Commander has printed its own message.
  if (usage) return EXIT.usage;
  terminal.warn(
    printable(code === "failed" ? `loopgate: ${messageOf(error)}` : `loopgate: ${code}: ${messageOf(error)}`),
  );
  return exitCodeOf(error);
}
