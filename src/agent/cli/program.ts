import { Command as Commander, CommanderError } from "commander";
import { isLoopgateError, messageOf } from "../../shared/errors.ts";
import type { CommandEntry, Manifest } from "../../shared/manifest.ts";
import type { Terminal } from "./command.ts";
import { declare, type Program } from "./declare.ts";
import { EXIT, exitCodeOf } from "./exit.ts";
import { nounSummary, ROOT_HELP } from "./help.ts";
import { translateLoopx } from "./loopx-names.ts";
import { printable } from "./render.ts";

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
    // Declaring every command, or every command's flags, would slow every call.
    const entries = entriesOf(program.manifest);
    const ofNoun = entries.filter(({ name }) => name.split(".")[0] === argv[0]);
    for (const entry of ofNoun.length > 0 ? ofNoun : entries) {
      const words = entry.name.split(".");
      const leaf = words.reduce(subcommand, root).description(entry.summary);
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
