import { execFile } from "node:child_process";
import { promisify } from "node:util";

const run = promisify(execFile);

/** Runs git in a folder and returns what it printed; throws with git's own complaint. */
export async function git(folder: string, ...args: string[]): Promise<string> {
  try {
    // Optional locks are off so that a look at the tree never makes the agent's own `git add` fail.
    const { stdout } = await run("git", ["--no-optional-locks", ...args], { cwd: folder, maxBuffer: 64 * 1024 * 1024 });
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
