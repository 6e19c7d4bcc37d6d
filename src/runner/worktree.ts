import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { lock } from "proper-lockfile";
import { git, gitOrNull } from "../checkout/git.ts";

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
  const home = join(gitFolder.endsWith("/.git") ? dirname(gitFolder) : gitFolder, ".loopgate", "worktrees");
  const root = join(home, goal, todo.id);
  const branch = branchOf(goal, todo.id);
  mkdirSync(home, { recursive: true });

  // Git does not guard its list of worktrees against two writers.
  const release = await lock(home, {
    lockfilePath: join(gitFolder, "loopgate.lock"),
    onCompromised() {},
    retries: { retries: 1200, factor: 1, minTimeout: 50 },
  });
  try {
    if (!existsSync(join(home, ".gitignore"))) writeFileSync(join(home, ".gitignore"), "*\n");
    if (!existsSync(join(root, ".git"))) {
      const target = (await hasBranch(folder, branch)) ? [root, branch] : ["-b", branch, root, "HEAD"];
      // A worktree that was deleted by hand is still registered; this frees it, and only it.
      await gitOrNull(folder, "worktree", "remove", "--force", root);
      await git(folder, "worktree", "add", ...target);
    }
  } finally {
    await release();
  }

  // We hold the lease, so a lock here was left by a holder that was killed.
  rmSync(resolve(root, await git(root, "rev-parse", "--git-path", "index.lock")), { force: true });
  const notes = [`You are in this todo's own git worktree, on the branch ${branch}. Its earlier turns' work is here.`];
  for (const dependency of todo.depends_on.map((id) => branchOf(goal, id))) {
    if (
      !(await hasBranch(root, dependency)) ||
      (await gitOrNull(root, "merge-base", "--is-ancestor", dependency, "HEAD")) !== null
    )
      continue;
    const busy = (await git(root, "status", "--porcelain")) !== "";
    if (!busy && (await gitOrNull(root, ...(await identityIn(root)), "merge", "--no-edit", dependency)) !== null)
      continue;
    if (!busy) await gitOrNull(root, "merge", "--abort");
    notes.push(`This todo depends on the work in ${dependency}, which did not merge cleanly. Merge it first.`);
  }
  const cwd = join(root, await git(folder, "rev-parse", "--show-prefix"));
  mkdirSync(cwd, { recursive: true });
  return { root, cwd, notes };
}

/** Commits what the command left uncommitted, so that evidence names a real revision and dependent todos get the work. */
export async function commitLeftovers({ root }: Worktree, subject: string): Promise<void> {
  if ((await git(root, "status", "--porcelain")) === "") return;
  if (await git(root, "ls-files", "--unmerged")) throw new Error("the worktree has unresolved merge conflicts");
  await git(root, "add", "--all");
  await git(root, ...(await identityIn(root)), "commit", "--quiet", "--message", subject);
}

async function hasBranch(folder: string, branch: string): Promise<boolean> {
  return (await gitOrNull(folder, "rev-parse", "--verify", "--quiet", `refs/heads/${branch}`)) !== null;
}

/** Build machines often have no git identity. */
async function identityIn(folder: string): Promise<string[]> {
  const known = await gitOrNull(folder, "var", "GIT_COMMITTER_IDENT");
  return known ? [] : ["-c", "user.name=Loopgate runner", "-c", "user.email=runner@loopgate.invalid"];
}
