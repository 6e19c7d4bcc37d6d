import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Env } from "../process-tree.ts";

const run = promisify(execFile);

/** Git sets these for its hooks and aliases. Inherited, they would turn every call to that repository. */
const NAMES_A_REPOSITORY =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH|CONFIG)$/;
const SECRET = /TOKEN|SECRET|PASSWORD|(API|ENCRYPT)_KEY|^(DATABASE|REDIS)_URL$/i;

/** The environment in which git finds its repository from the folder that it runs in. */
export function withoutRepository(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !NAMES_A_REPOSITORY.test(name)));
}

/** Runs git in a folder and returns what it printed; throws with git's own complaint. */
export async function git(folder: string, ...args: string[]): Promise<string> {
  // Even `git status` may run a filter, which is a program of the repository's choosing.
  const env = Object.fromEntries(Object.entries(withoutRepository(process.env)).filter(([name]) => !SECRET.test(name)));
  try {
    // Optional locks are off so that a look at the tree never makes the agent's own `git add` fail.
    const { stdout } = await run("git", ["--no-optional-locks", "-c", "core.fsmonitor=", ...args], {
      cwd: folder,
      env,
      maxBuffer: 64 * 1024 * 1024,
    });
    return stdout.trimEnd();
  } catch (error) {
    const { stderr, message } = error as { stderr?: string; message: string };
    throw new Error(`git failed in ${folder}: ${stderr?.trim() || message}`);
  }
}

/** For questions whose answer may be "none". */
export function gitOrNull(folder: string, ...args: string[]): Promise<string | null> {
  return git(folder, ...args).catch(() => null);
}
