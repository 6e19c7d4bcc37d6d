/** Gives a todo a worktree with its files in it, from whatever is left of the last one. */
import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { currentBases } from "./change.ts";
import { runHook } from "./commit-rules.ts";
import { copyIncludedFiles } from "./included-files.ts";
import {
  findWorktree,
  hasFiles,
  isHalfRegistered,
  isShared,
  type Location,
  linkWorktree,
  moveWorktree,
  newRoot,
  oldRoot,
  registerWorktree,
} from "./location.ts";
import {
  loadRecord,
  newRecord,
  type OpenWorktree,
  saveRecord,
  type TodoBranch,
  withCloneLock,
  withTodoLock,
} from "./record.ts";
import { commitOf, headOf, runGit, tryGit } from "./repository.ts";
import { updateSubmodules } from "./submodules.ts";

/**
 * A turn either begins, and says where a new branch would start, or goes on in the folder that it began in.
 * With `own`, that start is the todo's work from another clone.
 */
export type Opening = ({ start: string; own?: boolean } | { root: string }) & { signal?: AbortSignal };

/** Runs a step in the worktree, under its lock. Remarks are added to the list, also if the step throws. */
export function withWorktree<T>(
  todo: TodoBranch,
  opening: Opening,
  remarks: string[],
  step: (tree: OpenWorktree) => Promise<T>,
): Promise<T> {
  return withTodoLock(todo, async () => {
    const placed = await withCloneLock(todo, () => place(todo, opening, remarks));
    const tree: OpenWorktree = { ...todo, ...placed, env: todo.checkout.env, remarks, signal: opening.signal };
    try {
      await fill(tree);
      return await step(tree);
    } finally {
      saveRecord(tree, tree.record);
    }
  });
}

/** Notes where the branch is. What an agent does to it afterwards is measured from here. */
export async function recordTip(tree: OpenWorktree): Promise<void> {
  // Until these are merged back, the branch is not all of the work.
  if (tree.record.strays.length > 0) return;
  const head = await headOf(tree);
  tree.record.bases = await currentBases(tree, head);
  tree.record.tip = head;
}

async function place(todo: TodoBranch, opening: Opening, remarks: string[]) {
  const { checkout, branch } = todo;
  // The todo's lease and its lock are held, so this was left by a process that was killed.
  rmSync(join(todo.commonDir, "refs", "heads", `${branch}.lock`), { force: true });
  let record = loadRecord(todo);
  let found = findWorktree(todo, record);
  if (found && isHalfRegistered(todo, found, record)) {
    for (const folder of [found.root, found.gitDir]) rmSync(folder, { recursive: true, force: true });
    found = null;
  }
  // With the worktree removed, its user may have rewritten the branch and collected what the record names.
  if (!found && record && !(await commitOf(checkout, record.tip))) record = null;
  const tip = found && record ? record.tip : await commitOf(checkout, `refs/heads/${branch}`);
  const start = !found && !tip && "start" in opening ? opening.start : null;

  const freshRoot = () => ("root" in opening ? opening.root : newRoot(todo));
  const known = start ? [] : [found?.root, record?.root, oldRoot(todo)];
  const inUse = known.find((one) => one && hasFiles(one) && !isShared(one, todo));
  const root = inUse ?? freshRoot();
  if (!inUse && "start" in opening && hasFiles(root)) remarks.push(moveOutOfTheWay(root));
  if (start) record = newRecord(root, "empty", start, "own" in opening && opening.own ? [] : [start]);
  record ??= newRecord(root, "checked-out", tip ?? (await headOf(checkout)), []);
  if (!hasFiles(root)) {
    if (record.stage !== "empty" && (found || "root" in opening))
      remarks.push("The worktree's folder had been deleted, with any uncommitted files in it. It was made again.");
    record.stage = "empty";
  }
  saveRecord(todo, { ...record, root });

  if (!found && !tip) await runGit(checkout, ["update-ref", `refs/heads/${branch}`, record.tip]);
  let location: Location = found ? { root, gitDir: found.gitDir } : await registerWorktree(todo, root);
  remarks.push(...linkWorktree(todo, location));
  if ("root" in opening ? root !== opening.root : root === oldRoot(todo))
    location = await moveWorktree(todo, location, freshRoot());
  if ("root" in opening && location.root !== opening.root)
    throw new Error(`The worktree was moved to ${location.root}. Move it back to ${opening.root}.`);
  return { ...location, record: { ...record, root: location.root } };
}

/** The files belong to a branch or a clone that is gone, and may be all that is left of it. */
function moveOutOfTheWay(root: string): string {
  const aside = `${root}.${Date.now()}`;
  renameSync(root, aside);
  return `The files of an earlier worktree, which git no longer knows, were moved to ${aside}.`;
}

async function fill(tree: OpenWorktree): Promise<void> {
  const { record, gitDir } = tree;
  for (const name of readdirSync(gitDir)) if (name.endsWith(".lock")) rmSync(join(gitDir, name), { force: true });
  const hasIndex = existsSync(join(gitDir, "index"));
  if (record.stage === "empty" || !hasIndex) {
    const head = (await commitOf(tree, "HEAD")) ?? record.tip;
    if (record.stage === "empty") await checkOut(tree, head, hasIndex);
    else await runGit(tree, ["read-tree", head]);
  }
  if (record.stage === "checked-out") {
    await copyIncludedFiles(tree);
    record.stage = "furnished";
    saveRecord(tree, record);
  }
}

async function checkOut(tree: OpenWorktree, head: string, hasIndex: boolean): Promise<void> {
  // What was staged outlasts a deleted folder.
  const staged = hasIndex ? (await tryGit(tree, ["write-tree"])).stdout.trim() : "";
  await runGit(tree, staged ? ["read-tree", "--reset", "-u", staged] : ["reset", "--quiet", "--hard", head]);
  await updateSubmodules(tree, null);
  const hook = await runHook(tree, "post-checkout", ["0".repeat(head.length), head, "1"]);
  if (hook) tree.remarks.push(`The repository's post-checkout hook failed in this worktree:\n${hook}`);
  tree.record.stage = "checked-out";
}
