import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { lstatSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { Env } from "../../shared/environment.ts";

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
async function git(folder: string, ...args: string[]): Promise<string> {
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

/** What evidence or a grant is about: `ref` is `<repository>#<branch>`. */
export interface Stamp {
  ref: string;
  revision: string;
}

/** The checked-out commit; null outside git, and before the first commit. */
export async function commitStamp(folder: string): Promise<Stamp | null> {
  const [revision, branch, origin, gitFolder] = await Promise.all([
    gitOrNull(folder, "rev-parse", "--verify", "HEAD"),
    gitOrNull(folder, "symbolic-ref", "--short", "HEAD"),
    gitOrNull(folder, "config", "remote.origin.url"),
    gitOrNull(folder, "rev-parse", "--git-common-dir"),
  ]);
  if (!revision) return null;
  const repository = origin ? repositoryName(origin) : basename(dirname(resolve(folder, gitFolder ?? ".git")));
  return { ref: `${repository}#${branch ?? "detached"}`, revision };
}

/** The files as they are: with uncommitted changes, the revision is `<commit>+dirty.<digest>`, not the bare commit. */
export async function treeStamp(folder: string): Promise<Stamp | null> {
  const [stamp, top, status] = await Promise.all([
    commitStamp(folder),
    gitOrNull(folder, "rev-parse", "--show-toplevel"),
    gitOrNull(folder, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
  ]);
  if (!stamp || !top || !status) return stamp;
  const digest = createHash("sha256");
  for (const entry of status.split("\0").filter(Boolean)) {
    const file = lstatSync(join(top, entry.slice(3)), { throwIfNoEntry: false });
    digest.update(`${entry.slice(3)}\0${file?.size}\0${file?.mtimeMs}\0`);
  }
  return { ...stamp, revision: `${stamp.revision}+dirty.${digest.digest("hex").slice(0, 8)}` };
}

/** `owner/name` from any spelling of a remote, so that clones agree and no password in a URL is ever stored. */
export function repositoryName(remote: string): string {
  const hosted = /^[a-z+]+:\/\/[^/]+\/(.+)$/i.exec(remote) ?? /^[^/\\]{2,}:(?!\/\/)(.+)$/.exec(remote);
  return (hosted?.[1] ?? basename(remote.replace(/\/\.git\/?$/, ""))).replace(/[?#].*/, "").replace(/(\.git)?\/*$/, "");
}
