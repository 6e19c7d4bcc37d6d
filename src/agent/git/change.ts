/** Tells a todo's own work from what its branch took from the checkout and from its dependencies. */
import { joinBases } from "./diff.ts";
import { type OpenWorktree, refsOf } from "./record.ts";
import { askGit, changedPaths, commitOf, headOf, listGit, runGit } from "./repository.ts";

export interface BranchChange {
  /** What the branch would hold without the todo's own work. It may be a commit that is on no branch. */
  base: string;
  head: string;
  files: string[];
}

/** The newest commits in `head`'s history that are not the todo's own. */
export async function currentBases(tree: OpenWorktree, head: string): Promise<string[]> {
  const { bases, tip } = tree.record;
  if (bases.includes(head)) return [head];
  if (head === tip && bases.length > 0) return bases;
  const sharedWith = async (commits: string[]) =>
    (commits.length > 0 && (await askGit(tree, ["merge-base", "--all", head, ...commits]))?.split("\n")) || [];
  const shared = (await sharedWith(await othersWork(tree))).filter((commit) => !bases.includes(commit));
  if (bases.length === 0) return shared;
  // Work that was the todo's own stays so when somebody merges it into the checkout's branch.
  const arrived = new Set(shared.length > 0 ? await listGit(tree, ["rev-list", ...shared, `^${tip}`, "--"]) : []);
  return sharedWith([...bases, ...shared.filter((commit) => arrived.has(commit))]);
}

/** The tips of the checkout's branch, of its upstream, of the target and of the dependencies. */
export async function othersWork(tree: OpenWorktree): Promise<string[]> {
  const refs = tree.dependencies;
  const [head, upstream, dependencies] = await Promise.all([
    commitOf(tree.checkout, "HEAD"),
    commitOf(tree.checkout, "@{upstream}"),
    refs.length > 0 ? listGit(tree, ["for-each-ref", "--format=%(objectname)", ...refs]) : [],
  ]);
  return [head, upstream, ...dependencies, ...tree.others].filter((commit) => commit !== null);
}

export async function ownChange(tree: OpenWorktree): Promise<BranchChange> {
  const head = (await commitOf(tree, `refs/heads/${tree.branch}`)) ?? (await headOf(tree));
  const [first = tree.record.bases[0] ?? tree.record.tip, ...others] = await currentBases(tree, head);
  const { base, conflicted } = await joinBases(tree, [first, ...others]);
  if (others.length > 0) await runGit(tree, ["update-ref", `${refsOf(tree)}/base`, base]);
  return { base, head, files: [...new Set([...(await changedPaths(tree, [base, head])), ...conflicted])].sort() };
}
