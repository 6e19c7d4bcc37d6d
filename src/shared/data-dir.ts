import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Env } from "./env-file.ts";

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
