/** Merges into a todo's branch. A conflict is left in the files, which an agent can edit even where `.git` is read-only. */
import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { underRules } from "./commit-rules.ts";
import { textOf } from "./location.ts";
import { type OpenWorktree, saveRecord } from "./record.ts";
import { askGit, commitOf, headOf, listGit, namedList, runGit, tryGit, unmergedPaths } from "./repository.ts";
import { updateSubmodules } from "./submodules.ts";

const MARKER = /^(?:(?:<{7,}|>{7,}|\|{7,})(?: .*)?|={7})$/gm;

export const isMerging = ({ gitDir }: OpenWorktree) => existsSync(join(gitDir, "MERGE_HEAD"));

/** The dependencies' branches that exist here and that HEAD lacks. */
export async function unmergedDependencies(tree: OpenWorktree): Promise<string[]> {
  const refs = tree.dependencies;
  if (refs.length === 0) return [];
  const lacking = await listGit(tree, ["for-each-ref", "--no-merged=HEAD", "--format=%(refname)", ...refs]);
  return refs.filter((ref) => lacking.includes(ref));
}

/** Merges all that merge cleanly, and then the first that does not. Returns what the agent must mend, or null. */
export async function mergeAll(tree: OpenWorktree, refs: string[]): Promise<string | null> {
  if (refs.length === 0) return null;
  const before = await headOf(tree);
  const postponed: string[] = [];
  let problem: string | null = null;
  for (const ref of refs) {
    problem = await merge(tree, ref);
    if (!problem) continue;
    postponed.push(ref);
    if (refs.length > 1) await abortMerge(tree);
  }
  // With no work of the todo's own in it, the merged history is where that work will start.
  if (tree.record.bases.join() === before && refs.every((ref) => tree.dependencies.includes(ref)))
    tree.record.bases = [await headOf(tree)];
  while (refs.length > 1 && postponed[0] && !(problem = await merge(tree, postponed[0]))) postponed.shift();
  await updateSubmodules(tree, before);
  if (!problem) return null;
  await recordConflict(tree);
  const later = postponed.slice(1).map(shortName);
  return later.length > 0 ? `${problem} After that, ${namedList(later)} will be merged in the same way.` : problem;
}

export const shortName = (ref: string) => ref.replace(/^refs\/(heads|loopgate\/[^/]+\/[^/]+\/needs)\//, "");
const abortMerge = (tree: OpenWorktree) => runGit(tree, ["reset", "--quiet", "--merge"]);

/** A user's preferences for merges by hand must not change what a merge brings. */
export function tryMerge(tree: OpenWorktree, ref: string, message: string, forward: "--ff" | "--no-ff") {
  const plainly = [forward, "--commit", "--no-squash", "--no-autostash", "--no-verify-signatures", "--no-edit"];
  const command = ["merge", "--quiet", ...plainly, "--allow-unrelated-histories", ref];
  return underRules(tree, command, message, () => abortMerge(tree));
}

async function merge(tree: OpenWorktree, ref: string): Promise<string | null> {
  const name = shortName(ref);
  const { code, output } = await tryMerge(tree, ref, `Merge branch '${name}'`, "--ff");
  if (code === 0) return null;
  if (code === null) await abortMerge(tree);
  const what = name === ref ? `This todo's earlier commits are in ${name}` : `This todo depends on the work in ${name}`;
  const files = await unmergedPaths(tree);
  if (files.length > 0) return `${what}, which did not merge cleanly. ${howToResolve(files)}`;
  return `${what}, which could not be merged. Mend what git or its hook reports:\n${output}\n`;
}

export function howToResolve(files: string[]): string {
  return `Resolve the conflicts in ${namedList(files)} by editing the files, and remove the conflict markers. A file that has no markers, because it is binary or one side deleted it, is taken as you leave it. Do not abort or commit: the runner commits when you finish.`;
}

/** The index forgets a conflict as soon as anyone stages the file, markers and all. */
export async function recordConflict(tree: OpenWorktree): Promise<void> {
  const files = await unmergedPaths(tree);
  if (files.length === 0) return;
  const heads = ["HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"];
  const sides = (await Promise.all(heads.map((name) => commitOf(tree, name)))).filter((side) => side !== null);
  const known = tree.record.conflict ?? { files: [], sides };
  // The agent's own commit may hold markers, so it must never come to count as a side.
  const theirs = sides.slice(1);
  tree.record.conflict = {
    files: [...new Set([...known.files, ...files])],
    sides: [...new Set([...known.sides, ...theirs])],
  };
  saveRecord(tree, tree.record);
}

/** The files with markers that neither side had: a page about git may well show some. */
export async function filesWithMarkers(tree: OpenWorktree): Promise<string[]> {
  const { conflict } = tree.record;
  if (!conflict) return [];
  // A conflicted file may have been renamed since.
  const search = ["grep", "-z", "-l", "-I", "--no-color", "--untracked", "-E", "^>{7,} refs/(heads/)?loopgate/"];
  const elsewhere = (await tryGit(tree, search)).stdout.split("\0").filter(Boolean);
  const unresolved: string[] = [];
  for (const file of new Set([...conflict.files, ...elsewhere])) {
    if (!lstatSync(join(tree.root, file), { throwIfNoEntry: false })?.isFile()) continue;
    const markers = textOf(join(tree.root, file)).match(MARKER);
    if (!markers) continue;
    const versions = await Promise.all(
      conflict.sides.map((side) => askGit(tree, ["cat-file", "blob", `${side}:${file}`])),
    );
    const innocent = new Set(versions.flatMap((text) => text?.match(MARKER) ?? []));
    if (markers.some((marker) => !innocent.has(marker))) unresolved.push(file);
  }
  return unresolved;
}
