import { readdir } from "node:fs/promises";
import { extname } from "node:path";
import type { Command } from "../src/agent/cli/command.ts";
import { operationEntries } from "../src/server/catalog.ts";
import { operations, operationsByName } from "../src/server/registry.ts";
import type { CommandEntry, Manifest } from "../src/shared/manifest.ts";

const COMMANDS = new URL("../src/agent/cli/commands/", import.meta.url);
const EXTENSION = extname(import.meta.url);

export async function loadCommands(file: string): Promise<Command[]> {
  return Object.values((await import(new URL(file + EXTENSION, COMMANDS).href)) as Record<string, Command>);
}

/** Runs at build time: it loads the registry and every command. */
export async function deriveManifest(version: string): Promise<Manifest> {
  const files = (await readdir(COMMANDS)).filter((file) => file.endsWith(EXTENSION) && !file.endsWith(".d.ts"));
  const commands: CommandEntry[] = [];
  for (const file of files.map((name) => name.slice(0, -EXTENSION.length))) {
    for (const { run: _run, needs, ...help } of await loadCommands(file)) {
      const operation = needs ?? help.operation;
      if (!operation || operationsByName.has(operation)) commands.push({ ...help, file });
    }
  }
  commands.sort((a, b) => (a.name < b.name ? -1 : 1));
  return { version, operations: operationEntries(operations), commands };
}
