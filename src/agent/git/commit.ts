/** Saves the work in a todo's worktree, on the todo's branch and nowhere else. */
import { mkdirSync } from "node:fs";
import { relative } from "node:path";
import { messageOf } from "../../shared/errors.ts";
import { type BranchChange, ownChange } from "./change.ts";
import { type Committing, commitAll, runHook } from "./commit-rules.ts";
import { protectCopies, stageWork } from "./included-files.ts";
import { filesWithMarkers, howToResolve, isMerging, mergeAll, unmergedDependencies } from "./merge.ts";
import { recordTip, withWorktree } from "./open.ts";
import { keepCommit, type OpenWorktree } from "./record.ts";
import { repair } from "./repair.ts";
import { keepSnapshot } from "./repair-head.ts";
import { gitStatus, headOf, isAncestor, namedList, privateCommit, runGit, unmergedPaths } from "./repository.ts";
import { commitSubmodules, isCheckedOut, submodulesOf, updateSubmodules } from "./submodules.ts";
import type { Worktree } from "./worktree.ts";

/** A runner that is being stopped waits no longer than this for hooks. */
export const KEEP_LIMIT_MS = 30_000;

/**
 * For a claim of done. With no `problem`, all the work is committed, each dependency is merged in and the tree is clean.
 * A `problem` is written for the agent to mend.
 */
export async function commitWork(
  worktree: Worktree,
  message: string,
  signal: AbortSignal,
): Promise<{ problem: string | null; remarks: string[] }> {
  const remarks: string[] = [];
  const problem = await withRepaired(worktree, remarks, async (tree) => {
    tree.signal = signal;
    return (
      (await commitOwnWork(tree, message)) ??
      (await mergeAll(tree, await unmergedDependencies(tree))) ??
      (await whatIsLeft(tree))
    );
  }).catch((error: unknown) => `The work could not be committed: ${messageOf(error)}`);
  return { problem, remarks: [...new Set(remarks)] };
}

/** For a turn that ends unfinished. What cannot be committed under the repository's rules stays in the worktree. */
export async function keepWork(worktree: Worktree, message: string): Promise<string[]> {
  const remarks: string[] = [];
  const timeUp = new AbortController();
  const timer = setTimeout(() => timeUp.abort(), KEEP_LIMIT_MS);
  await withRepaired(worktree, remarks, async (tree) => {
    tree.signal = timeUp.signal;
    // Only a claim of done says that a conflict without markers has been looked at.
    const isOpen = isMerging(tree) || (await unmergedPaths(tree)).length > 0;
    const why = isOpen ? "A merge is still open." : await commitOwnWork(tree, message).catch(messageOf);
    if (!why) return;
    const copy = await keepSnapshot(tree, message);
    remarks.push(`Files are left uncommitted in the worktree, with a copy as ${copy}. ${why}`);
  }).catch((error: unknown) => remarks.push(`Files may be left uncommitted in ${worktree.root}: ${messageOf(error)}`));
  clearTimeout(timer);
  return [...new Set(remarks)];
}

/**
 * For a turn or a check that must not change the work. The branch and its files go back to where the last call here
 * left them, so commits are set aside too. Says where the changes went; null if there were none.
 */
export function setAside(worktree: Worktree): Promise<string | null> {
  return inWorktree(worktree, [], async (tree) => {
    const { record } = tree;
    const strays = [...record.strays];
    await repair(tree);
    const places: string[] = [];
    for (const stray of record.strays.splice(strays.length))
      if (!(await isAncestor(tree, stray, record.tip))) places.push(stray);
    // Putting a `.gitignore` back may uncover more files.
    for (let round = 1; round <= 2; round++) {
      const found = await resetKeeping(tree, tree, record.tip, () => stageWork(tree));
      if (found.length === 0) break;
      places.push(...found);
      await protectCopies(tree);
    }
    return places.length > 0 ? `Changes that are no part of the work were set aside as ${namedList(places)}.` : null;
  });
}

/** The todo's own change over all its turns, as far as it is committed. `git diff <base> <head>` shows it. */
export function changeOf(worktree: Worktree): Promise<BranchChange> {
  return inWorktree(worktree, [], ownChange);
}

function inWorktree<T>(worktree: Worktree, remarks: string[], step: (tree: OpenWorktree) => Promise<T>): Promise<T> {
  return withWorktree(worktree, { root: worktree.root }, remarks, async (tree) => {
    worktree.needsSetup = tree.record.stage !== "set-up";
    // Git removes a folder with its last file, and the check is about to start in this one.
    return step(tree).finally(() => mkdirSync(worktree.cwd, { recursive: true }));
  });
}

function withRepaired<T>(worktree: Worktree, remarks: string[], step: (tree: OpenWorktree) => Promise<T>): Promise<T> {
  return inWorktree(worktree, remarks, async (tree) => {
    await repair(tree);
    await updateSubmodules(tree, tree.record.tip);
    return step(tree).finally(() => recordTip(tree));
  });
}

async function commitOwnWork(tree: OpenWorktree, message: string): Promise<string | null> {
  const { record } = tree;
  const unresolved = await filesWithMarkers(tree);
  if (unresolved.length > 0) return `Conflict markers remain. ${howToResolve(unresolved)}`;
  const linked = (await gitStatus(tree)).filter(({ path }) => path.endsWith("/")).map(({ path }) => path);
  if (linked.length > 0)
    return `${namedList(linked)} is another git worktree inside this one. Bring its work here, and remove it.`;
  // A merge without conflicts is open only because this hook refused it, and `git commit` would not ask it again.
  const refusal = isMerging(tree) && !record.conflict ? await runHook(tree, "pre-merge-commit") : null;
  if (refusal) return `The repository refused the merge. Mend what its hook reports:\n${refusal}`;

  const problem = (await commitSubmodules(tree, message)) ?? (await commitAll(tree, message, () => stageWork(tree)));
  if (problem) return problem;
  record.conflict = undefined;
  if (record.strays.length === 0) return null;
  const conflict = await mergeAll(tree, record.strays);
  if (conflict) return conflict;
  record.strays = [];
  await protectCopies(tree);
  return commitOwnWork(tree, message);
}

async function whatIsLeft(tree: OpenWorktree): Promise<string | null> {
  const left = (await gitStatus(tree)).map(({ path }) => path);
  if (left.length === 0) return null;
  const copies = left.filter((path) => tree.record.copied.includes(path));
  if (copies.length > 0) return `${namedList(copies)} must never be committed. Have .gitignore ignore it again.`;
  return `These files are still uncommitted, as happens when a hook changes them at every commit: ${namedList(left)}.`;
}

/** Resets a repository and its submodules to a commit, and returns the refs that keep what they held. */
async function resetKeeping(
  tree: OpenWorktree,
  repository: Committing,
  target: string,
  stage: () => Promise<unknown>,
): Promise<string[]> {
  const places: string[] = [];
  const head = await headOf(repository);
  const inner = (await submodulesOf(repository)).filter(isCheckedOut);
  for (const submodule of inner) {
    const stageAll = () => runGit(submodule, ["add", "--all"]);
    places.push(...(await resetKeeping(tree, submodule, submodule.recorded, stageAll)));
  }
  const isDirty = (await gitStatus(repository)).length > 0;
  if (!isDirty && head === target) return places;
  // Staged files are the ones that the reset removes, so nothing goes that the commit lacks.
  await stage();
  if (isDirty || !(await isAncestor(repository, head, target))) {
    const commit = await privateCommit(repository, await runGit(repository, ["write-tree"]), [head], "Set aside");
    const where = repository === tree ? "" : ` in the submodule ${relative(tree.root, repository.root)}`;
    places.push((await keepCommit(tree, repository, commit)) + where);
  }
  const moveOnlyHead = repository === tree ? ["reset", "--hard"] : ["checkout", "--force", "--detach"];
  await runGit(repository, [...moveOnlyHead, "--quiet", target, "--"]);
  await updateSubmodules(repository, head);
  return places;
}
