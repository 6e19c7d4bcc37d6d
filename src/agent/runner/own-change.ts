/** Tells whether the agent itself changed a file, as against `--setup`, the check or the runner's own log. */
import { fstatSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { readRecord, recordPath, writeRecord } from "../cli/private-files.ts";
import { changeOf } from "../git/commit.ts";
import { gitOrNull } from "../git/git.ts";
import type { Worktree } from "../git/worktree.ts";
import type { Work } from "./runner.ts";

/** When each file was last written, by its whole path. A deleted file has 0. */
export type WriteTimes = Record<string, number>;

const writtenAt = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const timesOf = (paths: string[]): WriteTimes => Object.fromEntries(paths.map((path) => [path, writtenAt(path)]));
const setupRecord = ({ runner }: Work, { root }: Worktree) => recordPath(runner.env, "setup-files", root);

/** Remembers, for this and later turns, the files that `--setup` has left and that git does not ignore. Returns their names. */
export async function noteSetupFiles(work: Work, worktree: Worktree): Promise<string[]> {
  const listed = await gitOrNull(worktree.root, "ls-files", "-z", "--modified", "--others", "--exclude-standard");
  const names = listed?.split("\0").filter(Boolean) ?? [];
  if (names.length > 0)
    writeRecord(setupRecord(work, worktree), timesOf(names.map((name) => join(worktree.root, name))));
  return names;
}

/** The files that the todo's turns have changed. Outside git, only their times tell, so `since` is when the work began. */
export async function changedFiles(work: Work, since: number): Promise<WriteTimes> {
  const { worktree, cwd } = work;
  if (!worktree) {
    const logs = [1, 2].map((stream) => fstatSync(stream).ino);
    return timesOf(filesUnder(cwd).filter((path) => writtenAt(path) >= since && !logs.includes(lstatSync(path).ino)));
  }
  const bySetup = readRecord<WriteTimes>(setupRecord(work, worktree)) ?? {};
  const paths = (await changeOf(worktree)).files.map((name) => join(worktree.root, name));
  return timesOf(paths.filter((path) => bySetup[path] !== writtenAt(path)));
}

/** A file that the check has just written again is the check's output, although the agent's run of it came first. */
export function anyUntouchedSince(files: WriteTimes): boolean {
  return Object.entries(files).some(([path, time]) => writtenAt(path) === time);
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (entry.name === "node_modules") return [];
    return entry.isDirectory() ? filesUnder(join(folder, entry.name)) : join(folder, entry.name);
  });
}
