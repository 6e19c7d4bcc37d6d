/** Reads the environment and `.env`, and finds Loopgate's data folder. */
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { parse } from "dotenv";
import { StartupError } from "./errors.ts";
import { textDecoder } from "./text.ts";

export type Env = Record<string, string | undefined>;

/** The environment, with what `.env` adds to it. A variable that is set, even to nothing, wins over the file. */
export function withEnvFile(env: Env = process.env, path = ".env"): Env {
  const set = Object.entries(env).filter(([, value]) => value !== undefined);
  return { ...parse(readText(path)), ...Object.fromEntries(set) };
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

/** Where Loopgate keeps its own files: by default never the folder that an agent works in. */
export function dataDir(env: Env): string {
  const home = env.HOME?.trim() || homedir();
  // No shell expands the tilde in `.env`.
  const chosen = env.LOOPGATE_DATA_DIR?.trim().replace(/^~(?=$|[/\\])/, () => home);
  if (chosen) return resolve(chosen);
  const state = env.XDG_STATE_HOME?.trim();
  return join(state && isAbsolute(state) ? state : join(home, ".local", "state"), "loopgate");
}

export const adminTokenPath = (folder: string): string => join(folder, "admin-token");
