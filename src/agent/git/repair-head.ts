/** Brings a worktree back to the todo's branch, with no operation in progress. No other branch is ever moved. */
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { stageWork } from "./included-files.ts";
import { requireBranchFree, textOf } from "./location.ts";
import { filesWithMarkers, recordConflict } from "./merge.ts";
import { keepCommit, type OpenWorktree, saveRecord } from "./record.ts";
import {
  askGit,
  changedPaths,
  commitOf,
  headOf,
  isAncestor,
  listGit,
  namedList,
  privateCommit,
  runGit,
  tryGit,
  unmergedPaths,
} from "./repository.ts";

/** Returns the stash that a rebase had made of uncommitted files, if there was one. */
export async function repairHead(tree: OpenWorktree): Promise<string | null> {
  const ref = `refs/heads/${tree.branch}`;
  let [current, tip] = await Promise.all([askGit(tree, ["symbolic-ref", "--quiet", "HEAD"]), commitOf(tree, ref)]);
  if (current !== ref) await requireBranchFree(tree, tree.root);
  tip ??= await restoreBranch(tree, current === ref);
  // An orphan branch has no commit to bring along.
  if (current !== ref && !(await commitOf(tree, "HEAD"))) await attach(tree, tip);

  const rebase = ["rebase-merge", "rebase-apply"].map((name) => join(tree.gitDir, name)).find(existsSync);
  const autostash = rebase ? textOf(join(rebase, "autostash")) : "";
  if (autostash) await keepCommit(tree, tree, autostash);
  const rebased = rebase && current !== ref ? await endRebase(tree, rebase) : false;
  await recordConflict(tree);
  await endOtherOperations(tree);
  if (current !== ref && !rebased) await returnToBranch(tree, tip, current);
  return autostash || null;
}

/** Commits the files as they are to a ref of their own. The worktree and its index do not change. */
export async function keepSnapshot(tree: OpenWorktree, message: string): Promise<string> {
  const env = { GIT_INDEX_FILE: join(tree.gitDir, "loopgate-index") };
  try {
    // Git uses the index's own time to notice a file that was changed in the same second.
    cpSync(join(tree.gitDir, "index"), env.GIT_INDEX_FILE, { preserveTimestamps: true });
    await stageWork(tree, env);
    const files = await runGit(tree, ["write-tree"], { env });
    return await keepCommit(tree, tree, await privateCommit(tree, files, [await headOf(tree)], message));
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

async function restoreBranch(tree: OpenWorktree, wasCheckedOut: boolean): Promise<string> {
  const ref = `refs/heads/${tree.branch}`;
  const lastHead = [...textOf(join(tree.gitDir, "logs", "HEAD")).matchAll(/^\w+ (?!0+ )(\w+) /gm)].at(-1)?.[1];
  const tip = (wasCheckedOut && lastHead && (await commitOf(tree, lastHead))) || tree.record.tip;
  await runGit(tree, ["update-ref", "--no-deref", ref, tip]);
  tree.remarks.push(`The branch ${tree.branch} had been deleted or renamed. It was made again.`);
  return tip;
}

/** Puts the todo's branch at this commit and HEAD on the branch. No file changes. */
async function attach(tree: OpenWorktree, commit: string): Promise<void> {
  await runGit(tree, ["update-ref", "--no-deref", `refs/heads/${tree.branch}`, commit]);
  await runGit(tree, ["symbolic-ref", "HEAD", `refs/heads/${tree.branch}`]);
}

async function returnToBranch(tree: OpenWorktree, tip: string, from: string | null): Promise<void> {
  const head = await headOf(tree);
  // Moving the files would fail on uncommitted work. So the branch comes to them, and what it had is merged back later.
  if (!(await isAncestor(tree, tip, head))) {
    tree.record.strays.push(await keepCommit(tree, tree, tip));
    saveRecord(tree, tree.record);
  }
  await attach(tree, head);
  const where = from ? `the branch ${from.replace("refs/heads/", "")}` : "a detached HEAD";
  tree.remarks.push(`The worktree had been left on ${where}. That work is now on ${tree.branch}.`);
}

/**
 * A rebase is never continued: its remaining steps may run commands and move other branches.
 * Returns whether HEAD is on the todo's branch again.
 */
async function endRebase(tree: OpenWorktree, state: string): Promise<boolean> {
  const { record, branch } = tree;
  const isOurs = textOf(join(state, "head-name")) === `refs/heads/${branch}`;
  const stepsLeft =
    /^[^#\n]/m.test(textOf(join(state, "git-rebase-todo"))) ||
    textOf(join(state, "next")) !== textOf(join(state, "last"));
  const knownConflict = record.conflict;
  await recordConflict(tree);
  if (isOurs && !stepsLeft && (await filesWithMarkers(tree)).length === 0) {
    await attach(tree, await headOf(tree));
    tree.remarks.push("A rebase had been left at its last step. It was concluded.");
    return true;
  }

  const kept = await keepSnapshot(tree, "An unfinished rebase");
  if (!existsSync(join(state, "amend"))) await undoStoppedPick(tree);
  record.conflict = knownConflict;
  tree.remarks.push(`An unfinished rebase was undone. What it had reached is kept as ${kept}.`);
  rmSync(state, { recursive: true });
  // Git carries other uncommitted edits along, or refuses.
  return (await tryGit(tree, ["checkout", "--quiet", branch, "--"])).code === 0;
}

async function undoStoppedPick(tree: OpenWorktree): Promise<void> {
  const pick = await commitOf(tree, "REBASE_HEAD");
  const picked = pick ? await listGit(tree, ["diff-tree", "-z", "-r", "--name-only", "--no-commit-id", pick]) : [];
  const staged = new Set(await changedPaths(tree, ["--cached"]));
  const paths = [...picked.filter((path) => staged.has(path)), ...(await unmergedPaths(tree))];
  if (paths.length === 0) return;
  const fromStdin = ["--pathspec-from-file=-", "--pathspec-file-nul"];
  // Staged first, because git will not restore a conflicted file that HEAD lacks.
  await runGit(tree, ["add", "--update"]);
  const changed = new Set(await changedPaths(tree, ["--cached"]));
  const stdin = paths
    .filter((path) => changed.has(path))
    .map((path) => `:(literal)${path}\0`)
    .join("");
  if (stdin) await runGit(tree, ["restore", "--source=HEAD", "--staged", "--worktree", ...fromStdin], { stdin });
}

/** Their files stay as they are, to be committed like any others once no conflict marker is left. */
async function endOtherOperations(tree: OpenWorktree): Promise<void> {
  const has = (name: string) => existsSync(join(tree.gitDir, name));
  if (has("BISECT_LOG")) {
    await runGit(tree, ["bisect", "reset", "HEAD"]);
    tree.remarks.push("An unfinished bisect was ended.");
  }
  if (["CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer"].some(has)) {
    const skipped = textOf(join(tree.gitDir, "sequencer", "todo"))
      .split("\n")
      .slice(1);
    await runGit(tree, ["cherry-pick", "--quit"]);
    const rest = skipped.length > 0 ? ` These steps were not taken: ${namedList(skipped)}.` : "";
    tree.remarks.push(`An unfinished cherry-pick or revert was ended where it stood.${rest}`);
  }
  if (has("rebase-apply/applying")) tree.remarks.push("An unfinished `git am` was ended where it stood.");
  for (const name of ["rebase-merge", "rebase-apply", "REBASE_HEAD"])
    rmSync(join(tree.gitDir, name), { recursive: true, force: true });
}
