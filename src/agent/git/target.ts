/** The branch that work starts from and lands on, in this clone and at its remote. */
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { Env } from "../../shared/environment.ts";
import { askGit, commitOf, headOf, isAncestor, listGit, type Repository, runGit, tryGit } from "./repository.ts";

export interface Clone {
  /** The user's checkout. Git is run there only to read it, and to change what all worktrees share. */
  checkout: Repository;
  /** The git folder that all worktrees share. */
  commonDir: string;
}

export interface Target {
  /** Null on a detached HEAD. */
  branch: string | null;
  /** The branch has the same name there. Its upstream may be another branch, which nobody asked to land on. */
  remote: string | null;
  /** Where it is in this clone, and where it was last seen at the remote. */
  local: string | null;
  fetched: string | null;
  /** Why the remote could not be read just now. */
  unreachable: string | null;
  /** The target as it now is. */
  commit: string;
}

export interface TargetChoice {
  /** Default: the branch that is checked out. */
  into?: string | null;
  /** The remote's branch is the target, whatever this clone has. */
  pushes?: boolean;
}

const FETCH_LIMIT_MS = 120_000;

export async function openClone(folder: string, env: Env): Promise<Clone> {
  const here = { root: realpathSync(folder), gitDir: null, env };
  const [root = "", commonDir = ""] = await listGit(here, ["rev-parse", "--show-toplevel", "--git-common-dir"]);
  return { checkout: { ...here, root }, commonDir: realpathSync(resolve(here.root, commonDir)) };
}

async function checkedOutBranch(checkout: Repository): Promise<string | null> {
  return (await askGit(checkout, ["symbolic-ref", "--quiet", "HEAD"]))?.replace(/^refs\/heads\//, "") ?? null;
}

export async function remoteOf(checkout: Repository, branch: string): Promise<string | null> {
  const [named, remotes] = await Promise.all([
    askGit(checkout, ["config", `branch.${branch}.remote`]),
    listGit(checkout, ["remote"]),
  ]);
  return [named, "origin", remotes.length === 1 ? remotes[0] : null].find((one) => remotes.includes(one ?? "")) ?? null;
}

const landsHere = (branch: string) => `branch.${branch}.loopgateLandsHere`;

/** A lander that does not push makes this clone's branch the target, also once the remote's has gone another way. */
export async function markLandsHere(checkout: Repository, branch: string, here: boolean): Promise<void> {
  const marked = (await askGit(checkout, ["config", landsHere(branch)])) !== null;
  if (marked !== here)
    await runGit(checkout, ["config", ...(here ? [landsHere(branch), "true"] : ["--unset", landsHere(branch)])]);
}

/** Fetches the target, unless this clone has never had it from a remote and is not going to push it. */
export async function fetchTarget(checkout: Repository, choice: TargetChoice, signal: AbortSignal): Promise<Target> {
  const branch = choice.into ?? (await checkedOutBranch(checkout));
  if (!branch)
    return { branch, remote: null, local: null, fetched: null, unreachable: null, commit: await headOf(checkout) };
  const remote = await remoteOf(checkout, branch);
  const tracking = `refs/remotes/${remote}/${branch}`;
  const follows = remote && (choice.pushes || (await commitOf(checkout, tracking)));
  const { exists, unreachable } = follows
    ? await fetchBranch(checkout, remote, branch, signal)
    : { exists: false, unreachable: null };
  // Pushing to a branch that the remote lacks would publish all of this clone's, which no diff has shown.
  if (choice.pushes && remote && !exists)
    throw new Error(`The remote ${remote} has no branch "${branch}". Push it first, or name another with --into.`);
  const [local, fetched] = await Promise.all([
    commitOf(checkout, `refs/heads/${branch}`),
    exists ? commitOf(checkout, tracking) : null,
  ]);
  const commit =
    local && fetched ? ((await leads(checkout, branch, local, fetched, choice)) ? local : fetched) : (local ?? fetched);
  if (!commit)
    throw new Error(`There is no branch "${branch}" in ${checkout.root}. Name another with --into, or create it.`);
  return { branch, remote, local, fetched, unreachable, commit };
}

/** Whether this clone's branch is the target, as against the remote's. */
async function leads(checkout: Repository, branch: string, local: string, fetched: string, { pushes }: TargetChoice) {
  if (pushes || (await isAncestor(checkout, local, fetched))) return false;
  return (
    (await isAncestor(checkout, fetched, local)) || (await askGit(checkout, ["config", landsHere(branch)])) !== null
  );
}

async function fetchBranch(checkout: Repository, remote: string, branch: string, signal: AbortSignal) {
  const options = { signal, limitMs: FETCH_LIMIT_MS };
  const quietly = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  const fetch = () =>
    tryGit(checkout, ["fetch", ...quietly, remote, `+refs/heads/${branch}:refs/remotes/${remote}/${branch}`], options);
  const first = await fetch();
  if (first.code === 0) return { exists: true, unreachable: null };
  const listed =
    first.code === null
      ? first
      : await tryGit(checkout, ["ls-remote", "--exit-code", remote, `refs/heads/${branch}`], options);
  if (listed.code === 2) return { exists: false, unreachable: null };
  // A peer in this clone may have been fetching the same branch.
  const second = listed.code === 0 ? await fetch() : first;
  return { exists: true, unreachable: second.code === 0 ? null : second.output };
}
