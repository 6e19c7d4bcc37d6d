/** Enters a todo's own git worktree. commit.ts saves what is done there. */
import { mkdirSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Env } from "../../shared/environment.ts";
import { folderAndParents } from "../cli/private-files.ts";
import { gitOrNull } from "./git.ts";
import { findWorktree, hasFiles, isWithin } from "./location.ts";
import { filesWithMarkers, howToResolve, isMerging, mergeAll, shortName, unmergedDependencies } from "./merge.ts";
import { recordTip, withWorktree } from "./open.ts";
import {
  branchOf,
  keepCommit,
  loadRecord,
  type OpenWorktree,
  pinnedRef,
  saveRecord,
  type TodoBranch,
  todoBranch,
} from "./record.ts";
import { repair } from "./repair.ts";
import { commitOf, gitStatus, headOf, isAncestor, listGit, namedList, runGit, unmergedPaths } from "./repository.ts";
import { updateSubmodules } from "./submodules.ts";
import { openClone } from "./target.ts";

export interface Worktree extends TodoBranch {
  root: string;
  /** Where the agent starts: the same place in the worktree as the runner's folder is in its checkout. */
  cwd: string;
  /** Sentences for the agent's prompt. */
  notes: string[];
  /** True until `markSetUp`, across turns, and again if the folder had to be made anew. */
  needsSetup: boolean;
}

interface Entering {
  /** The runner's folder, in the user's checkout. */
  folder: string;
  /** For git and its hooks. It must hold none of the runner's tokens. */
  env: Env;
  goal: string;
  todo: { id: string; depends_on: readonly string[] };
  /** The commit that this todo judges: the branch starts exactly there, and no dependency is merged. */
  at?: string;
  /** Where a new branch starts, in place of the target. */
  from?: string;
  /** Default: the checkout's HEAD. */
  target?: string;
  /** The todo's own work as a runner last saved it, in this clone or another. */
  saved?: string | null;
  /** Commits to merge in, by the name of their branch. A dependency that has none is taken from this clone's branch. */
  pinned?: Record<string, string>;
  /** Stops the hooks that a checkout or a merge starts. */
  signal?: AbortSignal;
}

/** The todo's worktree as its last holder left it, or a new one; either way with its dependencies merged in. */
export async function enterWorktree(entering: Entering): Promise<Worktree> {
  const { folder, env, goal, todo, at, from, pinned = {}, signal } = entering;
  const clone = await openClone(folder, env);
  const { checkout } = clone;
  const target = entering.target ?? (await headOf(checkout));
  const branch = { ...todoBranch(clone, goal, todo.id), others: [target, ...Object.values(pinned)] };
  const needed = at ? [] : new Set([...todo.depends_on.map((id) => branchOf(goal, id)), ...Object.keys(pinned)]);
  for (const name of needed) {
    const commit = pinned[name];
    if (commit) await runGit(checkout, ["update-ref", pinnedRef(branch, name), commit]);
    branch.dependencies.push(commit ? pinnedRef(branch, name) : `refs/heads/${name}`);
  }
  const [judged, given] = await Promise.all([at, from].map(async (name) => (name ? commitOf(checkout, name) : null)));
  const saved = entering.saved && !(await isAncestor(checkout, entering.saved, target)) ? entering.saved : null;
  if (given && !at) branch.others.push(given);
  const start = judged ?? saved ?? given ?? target;
  const notes = [
    `You are in this todo's own git worktree, on the branch ${branch.branch}. Its earlier turns' work is here. Stay on this branch.`,
  ];

  return withWorktree(branch, { start, own: start === saved, signal }, notes, async (tree) => {
    await repair(tree);
    await updateSubmodules(tree, tree.record.tip);
    if (saved) await takeSavedWork(tree, saved);
    await mergeDependencies(tree);
    if (at) await goToJudged(tree, at, judged ?? null);
    else if (from && !given) notes.push(`The commit ${from} is not in this clone, so this worktree lacks its work.`);
    await noteMissingWork(tree, at ? [] : todo.depends_on.filter((id) => !pinned[branchOf(goal, id)]));
    await recordTip(tree);
    const cwd = join(tree.root, realpathSync(folder).slice(checkout.root.length));
    mkdirSync(cwd, { recursive: true });
    const needsSetup = tree.record.stage !== "set-up";
    return { ...branch, root: tree.root, cwd: resolve(cwd), notes: [...new Set(notes)], needsSetup };
  });
}

/** A peer in another clone may have gone on since this clone's last turn. */
async function takeSavedWork(tree: OpenWorktree, commit: string): Promise<void> {
  const { record } = tree;
  if (commit !== record.shared && !(await isAncestor(tree, commit, await headOf(tree))))
    record.strays = [...new Set([...record.strays, await keepCommit(tree, tree, commit)])];
  record.shared = commit;
}

/** Has `send` store the branch's last commit, unless earlier work is still to be merged back into it. */
export async function shareWork(worktree: Worktree, send: (tip: string | null) => Promise<unknown>): Promise<void> {
  const record = loadRecord(worktree);
  await send(record && record.strays.length === 0 ? record.tip : null);
  if (record?.strays.length === 0) saveRecord(worktree, { ...(loadRecord(worktree) ?? record), shared: record.tip });
}

/** The runner ran `--setup` here, and it succeeded. */
export function markSetUp(worktree: Worktree): void {
  const record = loadRecord(worktree);
  if (record) saveRecord(worktree, { ...record, stage: "set-up" });
  worktree.needsSetup = false;
}

/** The user's checkout from its top down to `folder`. Outside git, the folder alone. */
export async function checkoutFolders(folder: string): Promise<string[]> {
  const top = await gitOrNull(folder, "rev-parse", "--show-toplevel");
  const folders = top ? folderAndParents(realpathSync(folder)).filter((one) => isWithin(one, top)) : [];
  return folders.length > 0 ? folders.reverse() : [folder];
}

/** A later turn may be asked to judge another commit than the first was. */
async function goToJudged(tree: OpenWorktree, name: string, commit: string | null): Promise<void> {
  const { record, remarks } = tree;
  if (!commit) return void remarks.push(`The commit ${name} is not in this clone, so this worktree does not show it.`);
  const head = await headOf(tree);
  if (head === commit) return;
  if (record.bases.includes(head) && (await gitStatus(tree)).length === 0) {
    await runGit(tree, ["reset", "--quiet", "--hard", commit]);
    await updateSubmodules(tree, head);
    record.bases = [commit];
  } else {
    remarks.push(`This worktree holds earlier turns' work at ${head}, which is not the commit to judge, ${name}.`);
  }
}

async function mergeDependencies(tree: OpenWorktree): Promise<void> {
  const { record, remarks } = tree;
  const waiting = [...record.strays, ...(await unmergedDependencies(tree))];
  const conflicted = record.conflict ? [...(await unmergedPaths(tree)), ...(await filesWithMarkers(tree))] : [];
  if (conflicted.length > 0) remarks.push(`An earlier turn left a conflict. ${howToResolve([...new Set(conflicted)])}`);
  if (waiting.length === 0) return;
  if (conflicted.length > 0 || isMerging(tree) || (await gitStatus(tree)).some(({ state }) => state !== "??")) {
    const names = namedList(waiting.map(shortName));
    remarks.push(`When you finish, the runner commits what is here and completes the merging of ${names}.`);
    return;
  }
  // Whatever was in conflict before has been committed without markers.
  record.conflict = undefined;
  const problem = await mergeAll(tree, waiting);
  if (problem) remarks.push(problem);
  else record.strays = [];
}

/** A dependency may have been done in another clone, or marked as done by a person with files left uncommitted. */
async function noteMissingWork(tree: OpenWorktree, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  const refs = ids.map((id) => `refs/heads/${branchOf(tree.goal, id)}`);
  const present = await listGit(tree, ["for-each-ref", "--format=%(refname:lstrip=2)", ...refs]);
  const absent = ids.filter((id) => !present.includes(branchOf(tree.goal, id)));
  if (absent.length > 0)
    tree.remarks.push(`This clone has no branch for these dependencies, so none was merged: ${namedList(absent)}.`);
  for (const todo of ids) {
    const theirs = findWorktree({ ...tree, todo, branch: branchOf(tree.goal, todo) }, null);
    if (!theirs || !hasFiles(theirs.root)) continue;
    // Its runner may be at work there, and a failed look is no reason to fail this turn.
    if ((await gitStatus({ ...theirs, env: tree.env }).catch(() => [])).length > 0)
      tree.remarks.push(`The dependency ${todo} has uncommitted files in ${theirs.root}, which are not merged here.`);
  }
}
