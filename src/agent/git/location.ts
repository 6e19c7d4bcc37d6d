/** Where a todo's worktree lies: choosing the place, finding one that exists, and keeping git's pointers to it true. */
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { folderAndParents, homeFolder } from "../cli/private-files.ts";
import { type BranchRecord, recordFolder, type TodoBranch } from "./record.ts";
import { listGit, runGit, tryGit } from "./repository.ts";

/** A worktree's files, and its own folder under `.git/worktrees`. */
export interface Location {
  root: string;
  gitDir: string;
}

/** A file in the worktree's git folder that names its todo's branch, wherever HEAD or the files have gone. */
const OWNER_FILE = "loopgate-branch";

export const isWithin = (path: string, folder: string) => `${path}/`.startsWith(folder.replace(/\/?$/, "/"));

const mainCheckout = ({ commonDir }: TodoBranch) => (basename(commonDir) === ".git" ? dirname(commonDir) : commonDir);

/** Where release 0.1.0 put it. */
export const oldRoot = (todo: TodoBranch) => join(mainCheckout(todo), ".loopgate", "worktrees", todo.goal, todo.todo);

/** Outside the checkout, whose tests and tools would otherwise find every todo's files. */
export function newRoot(todo: TodoBranch): string {
  const { env, root } = todo.checkout;
  const uid = process.getuid?.();
  const usual = [env.XDG_DATA_HOME ?? "", join(homeFolder(env), ".local", "share")].filter(isAbsolute);
  // Others may write in these two, so a folder that is there already must be this user's.
  const spare = [dirname(mainCheckout(todo)), "/var/tmp"]
    .map((parent) => join(parent, `.loopgate-${uid}`))
    .filter((folder) => !fs.existsSync(folder) || fs.lstatSync(folder).uid === uid);
  const home = [...usual, ...spare]
    .flatMap((folder) => writablePath(join(folder, "loopgate", "worktrees")) ?? [])
    .find((folder) => ![root, mainCheckout(todo)].some((checkout) => isWithin(folder, checkout)));
  if (!home)
    throw new Error(`There is no place for worktrees. Set XDG_DATA_HOME to a writable folder outside ${root}.`);
  const name = basename(mainCheckout(todo)).replace(/\.git$/, "");
  const hash = createHash("sha256").update(todo.commonDir).digest("hex").slice(0, 8);
  return join(home, `${name}-${hash}`, todo.goal, todo.todo);
}

/** The real path that the folder has or would have; null if this user cannot write there. */
function writablePath(folder: string): string | null {
  const existing = folderAndParents(folder).find((one) => fs.existsSync(one)) ?? "/";
  try {
    fs.accessSync(`${existing}/.`, fs.constants.W_OK);
    return join(fs.realpathSync(existing), folder.slice(existing.length));
  } catch {
    return null;
  }
}

/** Empty where there is no such file. */
export function textOf(path: string): string {
  try {
    return fs.readFileSync(path, "utf8").trim();
  } catch {
    return "";
  }
}

export function hasFiles(folder: string): boolean {
  const isFolder = fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() ?? false;
  return isFolder && fs.readdirSync(folder).length > 0;
}

const rootOf = (gitDir: string) => dirname(resolve(gitDir, textOf(join(gitDir, "gitdir"))));
const gitDirOf = (root: string) => resolve(root, textOf(join(root, ".git")).replace(/^gitdir: /, ""));

/** The worktree that git has registered for the todo. Its files may be gone. */
export function findWorktree(todo: TodoBranch, record: BranchRecord | null): Location | null {
  const list = join(todo.commonDir, "worktrees");
  const all = (hasFiles(list) ? fs.readdirSync(list) : [])
    .map((name) => join(list, name))
    .filter((gitDir) => textOf(join(gitDir, "gitdir")))
    .map((gitDir) => ({ gitDir, root: rootOf(gitDir), owner: textOf(join(gitDir, OWNER_FILE)) }));
  const owned = all.find(({ owner }) => owner === todo.branch);
  if (owned) return owned;

  const oldEnding = `/.loopgate/worktrees/${todo.goal}/${todo.todo}`;
  const unowned = all.filter(({ owner, root }) => !owner && root !== todo.checkout.root);
  const found =
    unowned.find(({ root }) => root === record?.root || root.endsWith(oldEnding)) ??
    unowned.find(({ gitDir }) => textOf(join(gitDir, "HEAD")) === `ref: refs/heads/${todo.branch}`);
  // A checkout that was renamed has taken the worktrees inside it along.
  return found?.root.endsWith(oldEnding) ? { ...found, root: oldRoot(todo) } : (found ?? null);
}

/** A runner was killed in `git worktree add`, so no agent has been here. */
export function isHalfRegistered(todo: TodoBranch, { root, gitDir }: Location, record: BranchRecord | null): boolean {
  if (textOf(join(gitDir, OWNER_FILE))) return false;
  if (record) return record.stage === "empty" && root === record.root;
  return root === oldRoot(todo) && textOf(join(gitDir, "locked")) === "initializing";
}

/** A copy of a clone lists the original's worktrees as its own. */
export function isShared(root: string, { commonDir }: TodoBranch): boolean {
  const other = gitDirOf(root);
  return !isWithin(other, commonDir) && fs.existsSync(join(other, "commondir")) && rootOf(other) === root;
}

/** Registers a worktree on the todo's branch. Files that are in `root` stay, and none is checked out. */
export async function registerWorktree(todo: TodoBranch, root: string): Promise<Location> {
  await requireBranchFree(todo, root);
  makeParent(root);
  // Git accepts only an empty folder.
  const spare = hasFiles(root) ? fs.mkdtempSync(`${root}-`) : null;
  await runGit(todo.checkout, ["worktree", "add", "--quiet", "--no-checkout", spare ?? root, todo.branch]);
  const location = { root, gitDir: gitDirOf(spare ?? root) };
  if (spare) fs.rmSync(spare, { recursive: true });
  return location;
}

/** A commit on a branch that is checked out elsewhere would change that checkout under its user. */
export async function requireBranchFree(todo: TodoBranch, root: string): Promise<void> {
  const lines = await listGit(todo.checkout, ["worktree", "list", "--porcelain"]);
  let folder = "";
  for (const line of lines) {
    if (line.startsWith("worktree ")) folder = line.slice("worktree ".length);
    if (line === `branch refs/heads/${todo.branch}` && folder !== root)
      throw new Error(`The branch ${todo.branch} is checked out in ${folder}. Switch to another branch there.`);
  }
}

/** Makes the worktree and its git folder point at each other, and returns what had to be moved for that. */
export function linkWorktree(todo: TodoBranch, { root, gitDir }: Location): string[] {
  makeParent(root);
  if (!fs.lstatSync(root, { throwIfNoEntry: false })?.isDirectory()) fs.rmSync(root, { force: true });
  fs.mkdirSync(root, { recursive: true });
  const pointer = join(root, ".git");
  const remarks = hasFiles(pointer) ? [removeNestedRepository(todo, root, ".")] : [];
  if (gitDirOf(root) !== gitDir) {
    fs.rmSync(pointer, { recursive: true, force: true });
    fs.writeFileSync(pointer, `gitdir: ${gitDir}\n`);
  }
  if (rootOf(gitDir) !== root) fs.writeFileSync(join(gitDir, "gitdir"), `${pointer}\n`);
  if (!textOf(join(gitDir, OWNER_FILE))) fs.writeFileSync(join(gitDir, OWNER_FILE), `${todo.branch}\n`);
  return remarks;
}

/** Turns a folder in which `git init` or `git clone` was run into plain files, and says where its history went. */
export function removeNestedRepository(todo: TodoBranch, root: string, path: string): string {
  fs.mkdirSync(recordFolder(todo), { recursive: true });
  const kept = fs.mkdtempSync(join(recordFolder(todo), "nested-"));
  fs.cpSync(join(root, path, ".git"), kept, { recursive: true, verbatimSymlinks: true });
  fs.rmSync(join(root, path, ".git"), { recursive: true });
  const where = path === "." ? "The worktree" : path;
  return `${where} held a git repository of its own. Its files count as this todo's, and its history was moved to ${kept}.`;
}

/** Git refuses for a worktree that is locked, has submodules or would leave its disk. It then stays where it is. */
export async function moveWorktree(todo: TodoBranch, location: Location, root: string): Promise<Location> {
  if (fs.existsSync(root) || isWithin(todo.checkout.root, location.root)) return location;
  makeParent(root);
  if ((await tryGit(todo.checkout, ["worktree", "move", location.root, root])).code !== 0) return location;
  if (location.root === oldRoot(todo)) removeOldFolders(dirname(location.root));
  return { ...location, root };
}

/** What release 0.1.0 made in the checkout goes with the last worktree there. */
function removeOldFolders(goalFolder: string): void {
  if (fs.readdirSync(goalFolder).join() === ".gitignore") fs.rmSync(join(goalFolder, ".gitignore"));
  for (const folder of folderAndParents(goalFolder).slice(0, 3)) if (!hasFiles(folder)) fs.rmdirSync(folder);
}

/** Private, because worktrees get copies of files like `.env`. */
function makeParent(root: string): void {
  fs.mkdirSync(dirname(root), { recursive: true, mode: 0o700 });
}
