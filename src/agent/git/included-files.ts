/** The ignored files that `.worktreeinclude` names: copied into a new worktree, and kept out of its commits. */
import { appendFileSync, constants, existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync } from "node:fs";
import { cp, symlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Env } from "../../shared/environment.ts";
import { messageOf } from "../../shared/errors.ts";
import { folderAndParents } from "../cli/private-files.ts";
import { isWithin, textOf } from "./location.ts";
import type { OpenWorktree } from "./record.ts";
import {
  askGit,
  changedPaths,
  headOf,
  listGit,
  namedList,
  type Repository,
  runGit,
  tryGit,
  updateIndex,
} from "./repository.ts";

const MAX_FILES = 100_000;
const MAX_GIB = 2;

export async function copyIncludedFiles(tree: OpenWorktree): Promise<void> {
  const { checkout, record } = tree;
  const list = join(checkout.root, ".worktreeinclude");
  if (!textOf(list)) return;
  const matching = await listGit(checkout, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${list}`]);
  const tracked = new Set(await listGit(tree, ["ls-files", "-z"]));
  // Git names a repository inside the checkout, such as another worktree, with a slash at its end.
  const files = (await ignoredAmong(checkout, matching)).filter((path) => !path.endsWith("/") && !tracked.has(path));
  const sizeOf = (path: string) => lstatSync(join(checkout.root, path), { throwIfNoEntry: false })?.size ?? 0;
  if (files.length > MAX_FILES || files.reduce((sum, path) => sum + sizeOf(path), 0) > MAX_GIB * 2 ** 30) {
    tree.remarks.push(
      `.worktreeinclude names more than ${MAX_FILES} files or ${MAX_GIB} GiB, so none was copied. Name fewer, and make the rest with --setup.`,
    );
    return;
  }
  record.copied = [...new Set([...record.copied, ...files])];
  const failures: string[] = [];
  for (const path of files)
    await copyFile(checkout.root, tree.root, path).catch((error) => failures.push(`${path} (${messageOf(error)})`));
  if (failures.length > 0)
    tree.remarks.push(`These files in .worktreeinclude could not be copied: ${namedList(failures)}.`);
}

async function copyFile(fromRoot: string, toRoot: string, path: string): Promise<void> {
  const [from, to] = [join(fromRoot, path), join(toRoot, path)];
  if (lstatSync(to, { throwIfNoEntry: false })) return;
  const existing = folderAndParents(dirname(to)).find((folder) => existsSync(folder)) ?? toRoot;
  if (!isWithin(realpathSync(existing), toRoot)) throw new Error("its folder here is a link that leaves the worktree");
  mkdirSync(dirname(to), { recursive: true });
  if (!lstatSync(from).isSymbolicLink()) return cp(from, to, { mode: constants.COPYFILE_FICLONE });
  // A link to one of the checkout's files leads to the worktree's own, and any other leads where it did.
  const target = resolve(dirname(from), readlinkSync(from));
  await symlink(isWithin(target, fromRoot) ? join(toRoot, target.slice(fromRoot.length)) : target, to);
}

async function ignoredAmong(checkout: Repository, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // The dot keeps a leading colon from being read as magic.
  const stdin = paths.map((path) => `./${path}\0`).join("");
  const { stdout } = await tryGit(checkout, ["check-ignore", "-z", "--stdin"], { stdin });
  return stdout.split("\0").flatMap((path) => path.slice(2) || []);
}

/** A copy that the user has since committed is an ordinary file. */
async function copiesAmong({ checkout, record }: OpenWorktree, paths: string[]): Promise<string[]> {
  const copied = new Set(record.copied);
  const copies = paths.filter((path) => copied.has(path));
  const tracked = new Set(copies.length > 0 ? await listGit(checkout, ["ls-files", "-z"]) : []);
  return copies.filter((path) => !tracked.has(path));
}

/** Stages all but the copies. `env` may name another index. */
export async function stageWork(tree: OpenWorktree, env?: Env): Promise<void> {
  await runGit(tree, ["add", "--all"], { env, config: ["core.sparseCheckout=false"] });
  await unstageCopies(tree, env);
}

async function unstageCopies(tree: OpenWorktree, env?: Env): Promise<void> {
  if (tree.record.copied.length === 0) return;
  const added = await changedPaths(tree, ["--cached", "--diff-filter=A"], { env });
  await updateIndex(tree, "--force-remove", await copiesAmong(tree, added), env);
}

/** Takes the copies out of the agent's new commits and out of the index, and has git ignore them again. */
export async function protectCopies(tree: OpenWorktree): Promise<void> {
  if (tree.record.copied.length === 0) return;
  await uncommitCopies(tree);
  await unstageCopies(tree);
  const exposed = await copiesAmong(tree, await listGit(tree, ["ls-files", "-z", "--others", "--exclude-standard"]));
  if (exposed.length > 0) await excludeInClone(tree, exposed);
}

async function uncommitCopies(tree: OpenWorktree): Promise<void> {
  const { record, branch } = tree;
  const head = await headOf(tree);
  if (head === record.tip) return;
  const additions = ["log", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A", "--cc"];
  const committed = await copiesAmong(tree, await listGit(tree, [...additions, head, `^${record.tip}`, "--"]));
  if (committed.length === 0) return;
  const before = (await askGit(tree, ["merge-base", head, record.tip])) ?? record.tip;
  await runGit(tree, ["update-ref", `refs/heads/${branch}`, before]);
  // Otherwise those commits would be found there, and kept as dropped work.
  await runGit(tree, ["reflog", "expire", "--expire=all", "HEAD"]);
  tree.remarks.push(
    `${namedList([...new Set(committed)])} came from the checkout's ignored files and must not be committed, so this turn's commits were undone. Their other changes were kept.`,
  );
}

/** Git has no such list for one worktree. The checkout ignores these paths already, so nothing changes there. */
async function excludeInClone({ checkout, commonDir }: OpenWorktree, files: string[]): Promise<void> {
  const outermostFirst = (file: string) => folderAndParents(file).slice(0, -1).reverse();
  const ignored = new Set(await ignoredAmong(checkout, [...new Set(files.flatMap(outermostFirst))]));
  const paths = new Set(files.flatMap((file) => outermostFirst(file).find((path) => ignored.has(path)) ?? []));
  const exclude = join(commonDir, "info", "exclude");
  const listed = new Set(textOf(exclude).split("\n"));
  const lines = [...paths]
    .map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}`)
    .filter((line) => !listed.has(line));
  if (lines.length === 0) return;
  mkdirSync(dirname(exclude), { recursive: true });
  appendFileSync(exclude, `\n# Copied into Loopgate's worktrees, as .worktreeinclude asks.\n${lines.join("\n")}\n`);
}
