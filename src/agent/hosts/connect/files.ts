import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { usageError } from "../../cli/command.ts";
import type { HostConnection } from "../../cli/identity.ts";
import { readTextFile } from "../../cli/text-file.ts";
import type { ConfigEdit } from "./edits.ts";

type Recorded = HostConnection["changed"];

/** A file's whole text before and after; null where it does not exist. */
export interface FileChange {
  file: string;
  before: string | null;
  after: string | null;
}

/** Works out every change before any is written, so that one broken file leaves all of them alone. */
export function planConnect(folder: string, edits: ConfigEdit[]): FileChange[] {
  return edits.map((edit) => rewrite(folder, edit.file, (text) => edit.apply(text)));
}

/** A file that nobody touched since gets its old bytes back; from any other, only our part is taken out. */
export function planUndo(folder: string, edits: ConfigEdit[], changed: Recorded): FileChange[] {
  return edits.map((edit) => {
    const change = rewrite(folder, edit.file, (text) => (text.trim() ? edit.revert(text) : text));
    const record = changed[edit.file];
    return record && record.after === change.before ? { ...change, after: record.before } : change;
  });
}

/** Edits see plain text; the file keeps its own BOM and line ends. */
function rewrite(folder: string, file: string, edit: (text: string) => string): FileChange {
  const path = join(folder, file);
  const text = existsSync(path) ? readTextFile(path) : "";
  const before = existsSync(path) ? readFileSync(path, "utf8") : null;
  if (before?.includes("\0")) throw usageError(`${file} is UTF-16. Save it as UTF-8, then run this again.`);
  const edited = edit(text);
  if (edited === text) return { file, before, after: before };
  const bom = before?.startsWith("\uFEFF") ? "\uFEFF" : "";
  return {
    file,
    before,
    after: edited ? bom + (before?.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited) : null,
  };
}

export function writeChanges(folder: string, changes: FileChange[]): void {
  for (const { file, after } of changes.filter((change) => change.before !== change.after)) {
    const path = join(folder, file);
    if (after === null) {
      rmSync(path, { force: true });
      for (let parent = dirname(path); parent !== folder && readdirSync(parent).length === 0; parent = dirname(parent))
        rmdirSync(parent);
    } else {
      // Written in place: the file may be a symbolic link, and its mode is its owner's choice.
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, after);
    }
  }
}

/** What an undo may restore. An earlier record holds only while nobody else has edited the file. */
export function recordOf(changes: FileChange[], earlier: Recorded | undefined): Recorded {
  const record: Recorded = {};
  for (const { file, before, after } of changes) {
    const old = earlier?.[file];
    if (after !== null && old?.after === before) record[file] = { before: old.before, after };
    else if (after !== null && !before?.includes("loopgate")) record[file] = { before, after };
  }
  return record;
}

export function actionOf({ before, after }: FileChange): "unchanged" | "create" | "update" | "remove" {
  if (before === after) return "unchanged";
  if (before === null) return "create";
  return after === null ? "remove" : "update";
}

/** The lines that a change adds. The user's own lines, which may hold secrets, are never printed. */
export function addedLines({ before, after }: FileChange): string[] {
  const old = (before ?? "").split(/\r?\n/);
  const added: string[] = [];
  for (const line of (after ?? "").trimEnd().split(/\r?\n/)) {
    const kept = old.findIndex((one) => one === line || (/["\w]/.test(line) && one.includes(line.trim())));
    if (kept >= 0) old.splice(kept, 1);
    else added.push(line);
  }
  return added;
}
