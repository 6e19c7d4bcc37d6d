import { readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { StartupError } from "./startup-error.ts";
import { textDecoder } from "./text.ts";

export type Env = Record<string, string | undefined>;

/** The environment, with what `.env` adds to it. A variable that is set, even to nothing, wins over the file. */
export function withEnvFile(env: Env = process.env, path = ".env"): Env {
  const set = Object.entries(env).filter(([, value]) => value !== undefined);
  // Line by line: given the whole text, Node's parser loses the setting after a stray or indented line.
  const lines = readText(path).split(/[\r\n]+/);
  return Object.fromEntries([...lines.flatMap((line) => Object.entries(parseEnv(line.trim()))), ...set]);
}

function readText(path: string): string {
  try {
    const bytes = readFileSync(path);
    return textDecoder(bytes).decode(bytes);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // A folder of that name is usually a Python environment.
    if (code === "ENOENT" || code === "EISDIR") return "";
    throw new StartupError(`Cannot read ${path} (${code}). Make it readable, or remove it.`);
  }
}
