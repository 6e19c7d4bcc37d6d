import { readdir } from "node:fs/promises";
import { extname } from "node:path";
import type { Command } from "../src/agent/cli/command.ts";
import { operationEntries } from "../src/server/catalog.ts";
import { operations } from "../src/server/registry.ts";
import type { CommandEntry, Manifest } from "../src/shared/manifest.ts";

const COMMANDS = new URL("../src/agent/cli/commands/", import.meta.url);
const EXTENSION = extname(import.meta.url);

export async function loadCommand(name: string): Promise<Command> {
  const module = (await import(new URL(name + EXTENSION, COMMANDS).href)) as { default: Command };
  return module.default;
}

/** Runs at build time: it loads the registry and every command. */
export async function deriveManifest(version: string): Promise<Manifest> {
  const files = (await readdir(COMMANDS)).filter((file) => file.endsWith(EXTENSION) && !file.endsWith(".d.ts"));
  const commands: CommandEntry[] = [];
  for (const name of files.map((file) => file.slice(0, -EXTENSION.length)).sort()) {
    const { summary, operation, arguments: positional, options, examples } = await loadCommand(name);
    commands.push({ name, summary, operation, arguments: positional, options, examples });
  }
  return { version, operations: operationEntries(operations), commands };
}
