import type { Client } from "../../client/client.ts";
import type { CommandHelp, Manifest } from "../../shared/manifest.ts";
import type { Identity, Role } from "./identity.ts";

/** The process as a command sees it, so that tests can run the CLI in their own. */
export interface Terminal {
  /** The environment, over the `LOOPGATE_*`, `HOST` and `PORT` lines of the folder's `.env`. */
  env: Record<string, string | undefined>;
  cwd: string;
  /** The argument list that starts this CLI again. */
  self: string[];
  stdin(): Promise<Buffer>;
  /** A line on stdout: the command's result. */
  print: (line: string) => void;
  /** A line on stderr: progress and warnings. */
  warn: (line: string) => void;
}

export interface Cli extends Terminal {
  manifest: Manifest;
  /** Positional arguments, in order. */
  args: string[];
  /** The command's own options, in camelCase. */
  options: Record<string, string | string[] | boolean | undefined>;
  json: boolean;
  /** Where to connect, and with which token. `role` defaults to what suits the command's `operation`. */
  identity(role?: Role): Identity;
  client(role?: Role): Client;
  /** `--goal`, else `LOOPGATE_GOAL`, the goal last used here, or the caller's only goal. */
  goal(role?: Role): Promise<string>;
  /** The body that the flags of the command's `operation` describe. */
  input(): Promise<Record<string, unknown>>;
  /** Calls an operation, with the goal, todo, turn and fence filled in where the body needs and lacks them. */
  call(operation: string, body: Record<string, unknown>): Promise<Record<string, unknown>>;
  /** Prints a reply: as JSON under `--json`, else `text`, else as tables. */
  show(reply: unknown, text?: string): void;
}

export interface Command extends CommandHelp {
  /** Returns the exit code, or nothing for 0. A thrown error is printed as one line. */
  run(cli: Cli): Promise<number | void>;
}

/**
 * A hand-written command is the default export of a file in `commands/`, named for its words: `board.export.ts` is
 * `loopgate board export`. It replaces the derived command of that name. The build finds the file and reads its help;
 * it is loaded only when it runs. Import server code inside `run`, so that the build need not load it.
 */
export function command(declaration: Command): Command {
  return declaration;
}
