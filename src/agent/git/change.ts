/** Tells a todo's own work from what its branch took from the checkout and from its dependencies. */
import { type OpenWorktree, refsOf } from "./record.ts";
import { askGit, changedPaths, commitOf, headOf, listGit, privateCommit, runGit, tryGit } from "./repository.ts";

export interface BranchChange {
  /** What the branch would hold without the todo's own work. It may be a commit that is on no branch. */
  base: string;
  head: string;
  files: string[];
}

/** The same bases then always give the same commit. */
const FIXED_DATES = { GIT_AUTHOR_DATE: "2000-01-01T00:00:00Z", GIT_COMMITTER_DATE: "2000-01-01T00:00:00Z" };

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

/** The tips of the checkout's branch, of its upstream and of the dependencies. */
export async function othersWork(tree: OpenWorktree): Promise<string[]> {
  const refs = tree.dependencies.map((branch) => `refs/heads/${branch}`);
  const [head, upstream, dependencies] = await Promise.all([
    commitOf(tree.checkout, "HEAD"),
    commitOf(tree.checkout, "@{upstream}"),
    refs.length > 0 ? listGit(tree, ["for-each-ref", "--format=%(objectname)", ...refs]) : [],
  ]);
  return [head, upstream, ...dependencies].filter((commit) => commit !== null);
}

export async function ownChange(tree: OpenWorktree): Promise<BranchChange> {
  const head = (await commitOf(tree, `refs/heads/${tree.branch}`)) ?? (await headOf(tree));
  const [first = tree.record.bases[0] ?? tree.record.tip, ...others] = (await currentBases(tree, head)).toSorted();
  let base = first;
  const conflicted: string[] = [];
  // Conflicts stay in the base with their markers, so that the diff shows how they were resolved.
  for (const other of others) {
    const flags = ["--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories"];
    const [merged, ...files] = (await tryGit(tree, ["merge-tree", ...flags, base, other])).stdout.split("\0");
    // Git before 2.38 cannot do this. The change then shows too much, never too little.
    if (!merged) continue;
    base = await privateCommit(tree, merged, [base, other], `What ${tree.branch} builds on`, FIXED_DATES);
    conflicted.push(...files.filter(Boolean));
  }
  if (base !== first) await runGit(tree, ["update-ref", `${refsOf(tree)}/base`, base]);
  return { base, head, files: [...new Set([...(await changedPaths(tree, [base, head])), ...conflicted])].sort() };
}
