/** Puts right what an agent did to git in its worktree, and finds the work that `git add --all` would miss. */
import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { othersWork } from "./change.ts";
import { protectCopies } from "./included-files.ts";
import { hasFiles, removeNestedRepository } from "./location.ts";
import { recordConflict } from "./merge.ts";
import { keepCommit, type OpenWorktree, refsOf } from "./record.ts";
import { repairHead } from "./repair-head.ts";
import { askGit, commitOf, gitStatus, headOf, listGit, namedList, tryGit, updateIndex } from "./repository.ts";
import { submodulesOf } from "./submodules.ts";

/** Only this many of HEAD's latest moves are searched for dropped commits. */
const MAX_REFLOG_ENTRIES = 1000;

/** Afterwards HEAD is on the todo's branch, and all work is in its history, in its files, or named in a remark. */
export async function repair(tree: OpenWorktree): Promise<void> {
  await repairIndex(tree);
  await flattenNestedRepositories(tree);
  const autostash = await repairHead(tree);
  await keepDroppedCommits(tree);
  await protectCopies(tree);
  if (autostash) await restoreStash(tree, autostash, true);
  await findStashes(tree);
}

async function repairIndex(tree: OpenWorktree): Promise<void> {
  const entries = (await listGit(tree, ["ls-files", "-v", "--stage", "-z"]))
    .filter((entry) => !entry.startsWith("H 1") || entry.startsWith("H 160000"))
    .map((entry) => ({ tag: entry.charAt(0), mode: entry.slice(2, 8), path: entry.slice(entry.indexOf("\t") + 1) }));
  const paths = (wanted: (entry: (typeof entries)[number]) => boolean) =>
    entries.filter(wanted).map(({ path }) => path);

  const skipped = paths(({ tag }) => "Ss".includes(tag));
  // In a sparse checkout, a file that is marked and absent is only outside the part that was checked out.
  const isSparse =
    skipped.length > 0 && (await askGit(tree, ["config", "--type=bool", "core.sparseCheckout"])) === "true";
  const hidden = skipped.filter((path) => !isSparse || existsSync(join(tree.root, path)));
  await updateIndex(tree, "--no-skip-worktree", hidden);
  await updateIndex(
    tree,
    "--no-assume-unchanged",
    paths(({ tag }) => "hs".includes(tag)),
  );

  // `git add` records a repository inside the worktree as a bare pointer, and none of its files.
  const pointers = paths(({ mode, path }) => mode === "160000" && hasFiles(join(tree.root, path, ".git")));
  const declared = new Set(pointers.length > 0 ? (await submodulesOf(tree)).map(({ path }) => path) : []);
  await updateIndex(
    tree,
    "--force-remove",
    pointers.filter((path) => !declared.has(path)),
  );
}

async function flattenNestedRepositories(tree: OpenWorktree): Promise<void> {
  const untracked = await listGit(tree, ["ls-files", "-z", "--others", "--exclude-standard"]);
  const nested = untracked.filter((path) => path.endsWith("/"));
  const linked = nested.filter((path) => !lstatSync(join(tree.root, path, ".git")).isDirectory());
  for (const path of nested.filter((one) => !linked.includes(one)))
    tree.remarks.push(removeNestedRepository(tree, tree.root, path));
  // Each may have held another.
  if (nested.length > linked.length) await flattenNestedRepositories(tree);
}

/** Commits that were made here and that the branch has lost, by a reset or by being left on another branch. */
async function keepDroppedCommits(tree: OpenWorktree): Promise<void> {
  const { record } = tree;
  const log = ["log", "--walk-reflogs", "--no-show-signature", `--max-count=${MAX_REFLOG_ENTRIES}`, "--format=%H %gs"];
  const moves = (await askGit(tree, [...log, "HEAD", "--"]))?.split("\n") ?? [];
  const commitIn = (move: string) => move.slice(0, move.indexOf(" "));
  const amended = new Set(moves.filter((_, n) => / commit \(amend\)/.test(moves[n - 1] ?? "")).map(commitIn));
  const made = moves.filter((move) => /^\w+ (commit|cherry-pick|revert|am)\b/.test(move)).map(commitIn);
  const candidates = [...new Set([record.tip, ...made])].filter((commit) => !amended.has(commit));
  const accountedFor = ["HEAD", `--glob=${refsOf(tree)}/kept/*`, ...record.bases];
  const lost = await listGit(tree, ["rev-list", "--no-merges", ...candidates, "--not", ...accountedFor, "--"]);
  if (lost.length === 0) return;

  const others = await othersWork(tree);
  for (const commit of await listGit(tree, ["merge-base", "--independent", ...lost])) {
    const ref = await keepCommit(tree, tree, commit);
    // A commit that was rebased or cherry-picked has an equal on the branch.
    const missing = ["--no-merges", "--cherry-pick", "--right-only", `HEAD...${commit}`, "--not", ...others, "--"];
    const subjects = await listGit(tree, ["log", "--no-show-signature", '--format="%<(80,trunc)%s"', ...missing]);
    const titles = subjects.map((subject) => subject.replace(/ +"$/, '"'));
    if (titles.length > 0)
      tree.remarks.push(`These commits are not on ${tree.branch}, and are kept as ${ref}: ${namedList(titles)}.`);
  }
}

/** The list of stashes is shared with the user and with other todos, so it is only ever read. */
async function findStashes(tree: OpenWorktree): Promise<void> {
  const log = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/stash", "--"];
  for (const entry of (await askGit(tree, log))?.split("\n") ?? []) {
    const [, stash, branch] = /^(\w+) (?:WIP on|On) ([^:]+):/.exec(entry) ?? [];
    // Git before 2.36 gives only the last part of the branch's name.
    if (!stash || (branch !== tree.branch && branch !== tree.todo) || tree.record.stashes.includes(stash)) continue;
    // An agent that worked on after stashing may have meant to be rid of it.
    const isLastAct =
      (await commitOf(tree, `${stash}^`)) === (await headOf(tree)) && (await gitStatus(tree)).length === 0;
    await restoreStash(tree, stash, isLastAct);
  }
}

async function restoreStash(tree: OpenWorktree, stash: string, wanted: boolean): Promise<void> {
  tree.record.stashes.push(stash);
  const name = stash.slice(0, 12);
  if (wanted && (await tryGit(tree, ["stash", "apply", "--quiet", stash])).code === 0) {
    tree.remarks.push(`The work in the stash ${name} was put back in the files.`);
  } else {
    await recordConflict(tree);
    tree.remarks.push(`A stash holds work that is not on ${tree.branch}. \`git stash apply ${name}\` brings it back.`);
  }
}
