/** A worktree's submodules: checked out from the user's own copies, and never left holding work in silence. */
import { existsSync, rmSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { type Committing, commitAll } from "./commit-rules.ts";
import { hasFiles } from "./location.ts";
import { keptRef, type OpenWorktree } from "./record.ts";
import { askGit, commitOf, headOf, listGit, type Repository, runGit, tryGit, unmergedPaths } from "./repository.ts";

interface Submodule extends Committing {
  name: string;
  /** From the top of the repository that holds it. */
  path: string;
  /** The commit that the index names. */
  recorded: string;
}

/** Those that `.gitmodules` declares and the index has, whether or not they are checked out. */
export async function submodulesOf(parent: Committing): Promise<Submodule[]> {
  if (!existsSync(join(parent.root, ".gitmodules"))) return [];
  const declared = await askGit(parent, ["config", "-z", "--file", ".gitmodules", "--get-regexp", "\\.path$"]);
  const names = new Map([...(declared ?? "").matchAll(/submodule\.(.*)\.path\n([^\0]*)/g)].map(([, n, p]) => [p, n]));
  const entries = await listGit(parent, ["ls-files", "--stage", "-z"]);
  return entries.flatMap((entry) => {
    const [, recorded, path] = /^160000 (\w+) [02]\t(.*)/s.exec(entry) ?? [];
    const name = names.get(path);
    if (!recorded || !path || !name) return [];
    const inside = ({ root, env }: Repository) => ({ root: join(root, path), gitDir: join(root, path, ".git"), env });
    const copy = parent.checkout && inside(parent.checkout);
    const checkout = copy && existsSync(copy.gitDir) ? copy : null;
    return { ...inside(parent), checkout, remarks: parent.remarks, signal: parent.signal, name, path, recorded };
  });
}

export const isCheckedOut = ({ root }: Repository) => existsSync(join(root, ".git"));

/**
 * Checks out the submodules that are missing, and moves on those that are still where the commit `since` had them.
 * Null means that no agent has been here, so whatever is there was left half made.
 */
export async function updateSubmodules(parent: Committing, since: string | null): Promise<void> {
  for (const submodule of await submodulesOf(parent)) {
    const { path, recorded } = submodule;
    const head = since && isCheckedOut(submodule) ? await commitOf(submodule, "HEAD") : null;
    const isMissing = !since || !hasFiles(submodule.root);
    const isStale = head && head !== recorded && head === (await askGit(parent, ["rev-parse", `${since}:${path}`]));
    const failure = isMissing || isStale ? await checkOut(parent, submodule, isMissing) : null;
    if (failure) parent.remarks.push(`The submodule ${path} could not be checked out: ${failure.slice(-300)}`);
    if (isCheckedOut(submodule)) await updateSubmodules(submodule, isMissing ? null : (head ?? recorded));
  }
}

/** The settings are given for one call: `git submodule init` would write them into the user's configuration. */
async function checkOut(parent: Committing, submodule: Submodule, isMissing: boolean): Promise<string | null> {
  const { name, path, checkout, recorded } = submodule;
  const update = (flags: string[], ...settings: string[]) => {
    const args = ["submodule", "--quiet", "update", ...flags, ...(isMissing ? ["--force"] : [])];
    return tryGit(parent, [...args, "--", `:(literal)${path}`], {
      config: [`submodule.${name}.active=true`, ...settings],
    });
  };
  const offline = ["--checkout", "--no-fetch"];
  if (checkout && isMissing) {
    const { code } = await update(offline, `submodule.${name}.url=${checkout.root}`, LOCAL_FETCH);
    // Otherwise an agent's push would go into the user's copy.
    const origin = await askGit(checkout, ["config", "remote.origin.url"]);
    await tryGit(submodule, origin ? ["remote", "set-url", "origin", origin] : ["remote", "remove", "origin"]);
    if (code === 0) return null;
  }
  if (checkout && isCheckedOut(submodule)) await fetchFrom(submodule, checkout, recorded);
  const isHere = isCheckedOut(submodule) && (await commitOf(submodule, recorded));
  const { code, output } = await update(isHere ? offline : []);
  return code === 0 ? null : output;
}

/** Git forbids this for addresses that `.gitmodules` gives. These are the runner's own. */
const LOCAL_FETCH = "protocol.file.allow=always";

function fetchFrom(repository: Repository, source: Repository, refspec: string) {
  const alone = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
  return tryGit(repository, ["fetch", ...alone, source.root, refspec], { config: [LOCAL_FETCH, "protocol.version=2"] });
}

/** Commits what was changed inside submodules, innermost first. Returns why it could not, or null. */
export async function commitSubmodules(
  tree: OpenWorktree,
  message: string,
  parent: Committing = tree,
): Promise<string | null> {
  const since = parent === tree ? tree.record.tip : "HEAD";
  for (const submodule of await submodulesOf(parent)) {
    const path = relative(tree.root, submodule.root);
    if (!isCheckedOut(submodule)) {
      if (!hasFiles(submodule.root)) continue;
      return `${path} is a submodule that is not checked out, so git cannot see the files in it. Move them elsewhere.`;
    }
    rmSync(resolve(submodule.root, await runGit(submodule, ["rev-parse", "--git-path", "index.lock"])), {
      force: true,
    });
    if ((await unmergedPaths(submodule)).length > 0)
      return `The submodule ${path} has an unfinished merge. Conclude it or abort it there.`;
    // Committing now would move the submodule back.
    if (!(await commitOf(submodule, submodule.recorded)))
      return `The submodule ${path} lacks the commit that this branch records for it. Run \`git submodule update\`.`;
    const before = await askGit(parent, ["rev-parse", `${since}:${submodule.path}`]);
    const problem =
      (await commitSubmodules(tree, message, submodule)) ??
      (await commitAll(submodule, message, () => runGit(submodule, ["add", "--all"]))) ??
      (await keepUnpublished(tree, submodule, before));
    if (problem) return `In the submodule ${path}: ${problem}`;
  }
  return null;
}

/** The submodule's repository goes when the worktree does, so its new commits are copied to the user's. */
async function keepUnpublished(
  tree: OpenWorktree,
  submodule: Submodule,
  before: string | null,
): Promise<string | null> {
  const { checkout } = submodule;
  const path = relative(tree.root, submodule.root);
  const unpublished = await listGit(submodule, ["rev-list", "HEAD", "--branches", "--not", "--remotes"]);
  if (unpublished.length === 0) return null;
  for (const commit of await listGit(submodule, ["merge-base", "--independent", ...unpublished])) {
    const ref = keptRef(tree, commit);
    if (commit === before || (checkout && (await commitOf(checkout, commit)))) continue;
    if (!checkout || (await fetchFrom(checkout, submodule, `${commit}:${ref}`)).code !== 0)
      return `the commit ${commit} would exist only in this worktree. Push it to the submodule's remote, or undo it.`;
    const use =
      commit === (await headOf(submodule)) ? "Push it before this work is merged" : "This work does not use it";
    tree.remarks.push(
      `The submodule ${path} has a commit that its remote lacks, kept as ${ref} in ${checkout.root}. ${use}.`,
    );
  }
  return null;
}
