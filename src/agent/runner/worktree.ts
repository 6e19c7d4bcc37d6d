import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { lock } from "proper-lockfile";
import { git, gitOrNull } from "../git/git.ts";

export interface Worktree {
  root: string;
  /** Where the command starts: the same place in the worktree as the runner's folder is in its checkout. */
  cwd: string;
  /** What the command should know before it starts. */
  notes: string[];
}

const branchOf = (goal: string, todo: string) => `loopgate/${goal}/${todo}`;

/** The todo's worktree, as its last holder left it; or a new one, from HEAD and the branches of its dependencies. */
export async function enterWorktree(
  folder: string,
  goal: string,
  todo: { id: string; depends_on: readonly string[] },
): Promise<Worktree> {
  const gitFolder = resolve(folder, await git(folder, "rev-parse", "--git-common-dir"));
  const home = join(gitFolder.endsWith("/.git") ? dirname(gitFolder) : gitFolder, ".loopgate", "worktrees", goal);
  const root = join(home, todo.id);
  const branch = branchOf(goal, todo.id);
  mkdirSync(home, { recursive: true });
  // Git does not guard its list of worktrees against two writers.
  await oneAtATime(join(gitFolder, "loopgate"), async () => {
    if (!existsSync(join(home, ".gitignore"))) writeFileSync(join(home, ".gitignore"), "*\n");
    if (!existsSync(join(root, ".git"))) await addWorktree(folder, root, branch);
  });
  // We hold the lease, so a lock here was left by a holder that was killed.
  rmSync(resolve(root, await git(root, "rev-parse", "--git-path", "index.lock")), { force: true });

  const notes = [`You are in this todo's own git worktree, on the branch ${branch}. Its earlier turns' work is here.`];
  for (const id of todo.depends_on) {
    // A command that finished its own turn frees this todo before its runner has committed what it left.
    if (existsSync(join(home, id, ".git"))) await commitLeftovers(join(home, id), `Finish ${id}`).catch(() => {});
    const theirs = branchOf(goal, id);
    if (!(await merged(root, theirs)))
      notes.push(`This todo depends on the work in ${theirs}, which did not merge cleanly. Merge it first.`);
  }
  const cwd = join(root, await git(folder, "rev-parse", "--show-prefix"));
  mkdirSync(cwd, { recursive: true });
  return { root, cwd, notes };
}

async function addWorktree(folder: string, root: string, branch: string): Promise<void> {
  if (await hasBranch(folder, branch)) {
    // A worktree that was deleted by hand is still registered; this frees it, and only it.
    await gitOrNull(folder, "worktree", "remove", "--force", root);
    await git(folder, "worktree", "add", root, branch);
  } else {
    await git(folder, "worktree", "add", "-b", branch, root, "HEAD");
  }
}

/** Merges a branch, if there is one. False leaves the worktree as it was. */
async function merged(root: string, branch: string): Promise<boolean> {
  if (!(await hasBranch(root, branch))) return true;
  if ((await gitOrNull(root, "merge-base", "--is-ancestor", branch, "HEAD")) !== null) return true;
  if (await isDirty(root)) return false;
  if ((await gitOrNull(root, ...(await identityIn(root)), "merge", "--no-edit", branch)) !== null) return true;
  await gitOrNull(root, "merge", "--abort");
  return false;
}

/** Commits what the command left uncommitted, so that evidence names a real revision and dependent todos get the work. */
export function commitLeftovers(root: string, subject: string): Promise<void> {
  return oneAtATime(root, async () => {
    if (!(await isDirty(root))) return;
    if (await git(root, "ls-files", "--unmerged")) throw new Error("the worktree has unresolved merge conflicts");
    await git(root, "add", "--all");
    await git(root, ...(await identityIn(root)), "commit", "--quiet", "--message", subject);
  });
}

/** Across runners. A lock whose holder was killed lapses after ten seconds. */
async function oneAtATime(path: string, step: () => Promise<void>): Promise<void> {
  const release = await lock(path, {
    realpath: false,
    onCompromised() {},
    retries: { retries: 6000, factor: 1, minTimeout: 50 },
  });
  await step().finally(() => release().catch(() => {}));
}

async function isDirty(root: string): Promise<boolean> {
  return (await git(root, "status", "--porcelain")) !== "";
}

async function hasBranch(folder: string, branch: string): Promise<boolean> {
  return (await gitOrNull(folder, "rev-parse", "--verify", "--quiet", `refs/heads/${branch}`)) !== null;
}

/** Build machines often have no git identity. */
async function identityIn(folder: string): Promise<string[]> {
  const known = await gitOrNull(folder, "var", "GIT_COMMITTER_IDENT");
  return known ? [] : ["-c", "user.name=Loopgate runner", "-c", "user.email=runner@loopgate.invalid"];
}
