import { type Command as Commander, Option } from "commander";
import type { CommandEntry, Manifest } from "../../shared/manifest.ts";
import type { Cli, Command, Terminal } from "./command.ts";
import { EXIT } from "./exit.ts";
import { bodyOf, type Flag, flagsOf, placeholderOf } from "./flags.ts";
import { examplesOf } from "./help.ts";
import { runOperation } from "./operation.ts";
import { printable, render } from "./render.ts";
import { openSession } from "./session.ts";

export interface Program {
  manifest: Manifest;
  loadCommand(name: string): Promise<Command>;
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

/** Gives one command its flags, its help and its action. */
export function declare(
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
    const derived = operation && !manifest.commands.includes(entry);
    exit(
      (await (derived ? runOperation(cli, operation) : (await program.loadCommand(entry.name)).run(cli))) ?? EXIT.ok,
    );
  });
}
