/** What the runners of one clone remember of a todo's branch, and the locks that let them share it. */
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { lock } from "proper-lockfile";
import { z } from "zod";
import { readRecord, writeRecord } from "../cli/private-files.ts";
import { type Repository, runGit } from "./repository.ts";
import type { Clone } from "./target.ts";

/** One todo in one clone. */
export interface TodoBranch extends Clone {
  goal: string;
  todo: string;
  branch: string;
  /** The refs that must be merged in. */
  dependencies: string[];
  /** Commits that are not the todo's own work, though they need not be merged in. */
  others: string[];
}

const BranchRecord = z.object({
  root: z.string(),
  /** `empty` until the files are checked out, and `set-up` once `--setup` has succeeded. */
  stage: z.enum(["empty", "checked-out", "furnished", "set-up"]),
  /** Where the branch was when a runner last saw it. */
  tip: z.string(),
  /** The branch's history up to these commits is not the todo's own work. */
  bases: z.array(z.string()),
  /** The latest commit that this clone sent to the service, or took from it. */
  shared: z.string().optional(),
  /** Ignored files that were copied from the checkout, and must never be committed. */
  copied: z.array(z.string()).default([]),
  /** The todo's own commits that an agent walked away from, and that must be merged back. */
  strays: z.array(z.string()).default([]),
  /** Files that were in conflict, and the commits that met there. Kept until no marker is left. */
  conflict: z.object({ files: z.array(z.string()), sides: z.array(z.string()) }).optional(),
  /** Stashes that have been restored or named. */
  stashes: z.array(z.string()).default([]),
});
export type BranchRecord = z.infer<typeof BranchRecord>;

/** A todo's worktree, while this runner holds its lock. */
export interface OpenWorktree extends TodoBranch, Repository {
  gitDir: string;
  record: BranchRecord;
  /** What was put right, or could not be, in sentences. */
  remarks: string[];
  /** Stops hooks. Git's own steps run to their end, so that none is left half done. */
  signal?: AbortSignal;
}

export const branchOf = (goal: string, todo: string) => `loopgate/${goal}/${todo}`;

export function todoBranch(clone: Clone, goal: string, todo: string): TodoBranch {
  return { ...clone, goal, todo, branch: branchOf(goal, todo), dependencies: [], others: [] };
}

/** It lies in the shared git folder, so that it outlasts the worktree. */
export function recordFolder({ commonDir, goal, todo }: TodoBranch): string {
  return join(commonDir, "loopgate", goal, todo);
}

export function loadRecord(todo: TodoBranch): BranchRecord | null {
  return BranchRecord.safeParse(readRecord(join(recordFolder(todo), "record.json"))).data ?? null;
}

export function saveRecord(todo: TodoBranch, record: BranchRecord): void {
  mkdirSync(recordFolder(todo), { recursive: true });
  writeRecord(join(recordFolder(todo), "record.json"), record);
}

export function newRecord(root: string, stage: BranchRecord["stage"], tip: string, bases: string[]): BranchRecord {
  return BranchRecord.parse({ root, stage, tip, bases });
}

/** All of a todo's refs but its branch begin with this. */
export const refsOf = ({ branch }: TodoBranch) => `refs/${branch}`;

/** Keeps a commit from being collected as garbage, and returns the name to find it by. */
export async function keepCommit(todo: TodoBranch, repository: Repository, commit: string): Promise<string> {
  const ref = keptRef(todo, commit);
  await runGit(repository, ["update-ref", ref, commit]);
  return ref;
}

export const keptRef = (todo: TodoBranch, commit: string) => `${refsOf(todo)}/kept/${commit.slice(0, 12)}`;

/** Holds the commit of another branch that the todo builds on, since that branch may move, go, or be in another clone. */
export const pinnedRef = (todo: TodoBranch, branch: string) => `${refsOf(todo)}/needs/${branch}`;

/** Git does not guard its list of worktrees against two writers. With a `purpose`, it is another lock. */
export function withCloneLock<T>({ commonDir }: Clone, step: () => Promise<T>, purpose = ""): Promise<T> {
  return withLock(join(commonDir, `loopgate${purpose && `-${purpose}`}`), step);
}

/** A runner that has lost its lease may still be saving when the next holder arrives. */
export function withTodoLock<T>(todo: TodoBranch, step: () => Promise<T>): Promise<T> {
  // Beside the record's folder, which its holder may remove.
  mkdirSync(dirname(recordFolder(todo)), { recursive: true });
  return withLock(recordFolder(todo), step);
}

/** Waits for up to 20 minutes. A lock whose holder was killed lapses after ten seconds. */
async function withLock<T>(path: string, step: () => Promise<T>): Promise<T> {
  const release = await lock(path, {
    realpath: false,
    onCompromised() {},
    retries: { retries: 12_000, factor: 1, minTimeout: 100 },
  });
  return step().finally(() => release().catch(() => {}));
}
