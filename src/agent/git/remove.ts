/** Removes the worktrees and branches that nobody needs any more. */
import { existsSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { folderAndParents } from "../cli/private-files.ts";
import type { FileStore } from "./bundle.ts";
import { findWorktree, hasFiles, isShared, isWithin, requireBranchFree } from "./location.ts";
import {
  branchOf,
  loadRecord,
  recordFolder,
  refsOf,
  type TodoBranch,
  todoBranch,
  withCloneLock,
  withTodoLock,
} from "./record.ts";
import { commitOf, gitStatus, isAncestor, listGit, runGit } from "./repository.ts";
import type { Clone } from "./target.ts";

/** The worktree goes with all that is in it, and so do the branch and the commits that were kept aside. */
export async function removeWorktree(todo: TodoBranch): Promise<void> {
  const { checkout, branch } = todo;
  await withCloneLock(todo, async () => {
    const record = loadRecord(todo);
    const found = findWorktree(todo, record);
    await requireBranchFree(todo, found?.root ?? "");
    if (found && isWithin(checkout.root, found.root)) throw new Error(`Loopgate is running in ${found.root}.`);
    for (const folder of [found?.root, found?.gitDir]) {
      if (folder && !isShared(folder, todo)) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    }
    const refs = await listGit(checkout, ["for-each-ref", "--format=%(refname)", `${refsOf(todo)}/`]);
    // The branch goes last, since a sweep that was killed finds its work again by that.
    for (const ref of [...refs, `refs/heads/${branch}`]) {
      rmSync(`${todo.commonDir}/${ref}.lock`, { force: true });
      await runGit(checkout, ["update-ref", "-d", ref]);
    }
    rmSync(recordFolder(todo), { recursive: true, force: true });
    // The folders for the goal and the clone go with their last worktree.
    for (const folder of found?.root.endsWith(`/${todo.goal}/${todo.todo}`)
      ? folderAndParents(dirname(found.root)).slice(0, 2)
      : [])
      if (existsSync(folder) && !hasFiles(folder)) rmdirSync(folder);
  });
}

export interface Sweep {
  store: FileStore;
  clone: Clone;
  /** With it, todos that are done and added nothing to this commit are cleared away too. */
  target?: string | null;
  /** What has been said about a worktree that must stay. It is said once. */
  said: Set<string>;
  log(line: string): void;
}

/** Clears away the todos whose changes have landed. Work that did not land with them stays, and is named. */
export async function removeLanded({ store, clone, target, said, log }: Sweep): Promise<void> {
  const { client, goal, options } = store;
  const list = async (...flags: string[]) =>
    listGit(clone.checkout, [
      "for-each-ref",
      "--format=%(refname:lstrip=4)",
      ...flags,
      `refs/heads/${branchOf(goal, "")}`,
    ]);
  const here = await list();
  if (here.length === 0) return;
  const { landed } = await client.call("change.list", { goal, limit: 200 }, options);
  const unchanged = target ? (await list(`--merged=${target}`)).filter((id) => id.startsWith("todo_")) : [];

  for (const id of new Set([...landed.map((todo) => todo.id).filter((one) => here.includes(one)), ...unchanged])) {
    if (said.has(id)) continue;
    const branch = todoBranch(clone, goal, id);
    await withTodoLock(branch, async () => {
      // Asked under the lock, so that a todo that was reopened meanwhile keeps its worktree.
      const { todo } = await client.call("todo.get", { goal, todo: id }, options);
      if (todo.status !== "done" || (todo.change && todo.change.landing !== "landed")) return;
      if (todo.origin.kind === "lane") return void said.add(id);
      await requireNothingElse(branch, todo.change?.revision ?? target ?? "");
      await removeWorktree(branch);
    }).catch((error: Error) => {
      said.add(id);
      log(`${branch.branch} was not removed. ${error.message}`);
    });
  }
}

async function requireNothingElse(todo: TodoBranch, landed: string): Promise<void> {
  const { checkout } = todo;
  const found = findWorktree(todo, loadRecord(todo));
  const tree = found && hasFiles(found.root) ? { ...found, env: checkout.env } : null;
  const byHand = `${tree ? `git worktree remove ${tree.root}, and then ` : ""}git branch -D ${todo.branch}`;
  for (const tip of [await commitOf(checkout, `refs/heads/${todo.branch}`), tree && (await commitOf(tree, "HEAD"))])
    if (tip && !(await isAncestor(checkout, tip, landed)))
      throw new Error(`It has commits that nobody accepted, which did not land. To drop them, run ${byHand}.`);
  // Files that are only missing are what a removal that was killed half way leaves.
  if (tree && (await gitStatus(tree)).some(({ state }) => state !== " D"))
    throw new Error(`${tree.root} has uncommitted files.`);
}
