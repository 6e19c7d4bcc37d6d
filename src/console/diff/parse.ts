/**
 * Reads git's diff. Only the files' headers are read at once, and a file's lines when they are asked for.
 * The library reads the headers alone, since it refuses a hunk that was cut short or that lost lines with a secret.
 */
import { parsePatch } from "diff";

export type Row =
  | { kind: "added" | "removed" | "same"; text: string; old: number | null; new: number | null }
  /** `other` is a line that git would not have written. It is shown, and never dropped. */
  | { kind: "hunk" | "no_newline" | "other"; text: string };

export interface FileDiff {
  /** Where it begins in the diff's text. A path would not do as a key, since a change of type names it twice. */
  offset: number;
  path: string;
  oldPath: string;
  status: "added" | "changed" | "deleted" | "renamed";
  oldMode?: string;
  newMode?: string;
  binary: boolean;
  count(): { added: number; removed: number; rows: number };
  rows(): Generator<Row>;
}

const FILE_START = "diff --git ";
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;

function* linesOf(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const found = text.indexOf("\n", start);
    const end = found < 0 ? text.length : found;
    yield text.slice(start, end);
    start = end + 1;
  }
}

function* rowsOf(hunks: string): Generator<Row> {
  let [before, after] = [0, 0];
  for (const line of linesOf(hunks)) {
    const text = line.slice(1);
    const hunk = HUNK.exec(line);
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      yield { kind: "hunk", text: line };
    } else if (line[0] === "+") yield { kind: "added", text, old: null, new: after++ };
    else if (line[0] === "-") yield { kind: "removed", text, old: before++, new: null };
    else if (line[0] === " " || line === "") yield { kind: "same", text, old: before++, new: after++ };
    else yield { kind: line.startsWith("\\ ") ? "no_newline" : "other", text: line };
  }
}

function countOf(hunks: string): ReturnType<FileDiff["count"]> {
  const count = { added: 0, removed: 0, rows: 0 };
  for (let start = 0; start < hunks.length; start = hunks.indexOf("\n", start) + 1 || hunks.length) {
    count.rows++;
    if (hunks[start] === "+") count.added++;
    if (hunks[start] === "-") count.removed++;
  }
  return count;
}

function fileOf(text: string, offset: number): FileDiff {
  const split = text.indexOf("\n@@ ") + 1 || text.length;
  const hunks = text.slice(split);
  // The names on the "---" and "+++" lines add nothing, and the library would trim them, or end one at U+2028.
  const header = text
    .slice(0, split)
    .replace(/[\u2028\u2029]/g, (mark) => `‹U+${mark.charCodeAt(0).toString(16)}›`)
    .replace(/^(---|\+\+\+)\s.*\n?/gm, "");
  const [patch] = parsePatch(header);
  const unparsed = header.slice(FILE_START.length).split("\n", 1).join("");
  const pathOf = (name: string | undefined) => name?.replace(/^[ab]\//, "") ?? unparsed;
  return {
    offset,
    path: pathOf(patch?.newFileName),
    oldPath: pathOf(patch?.oldFileName),
    status: patch?.isCreate ? "added" : patch?.isDelete ? "deleted" : patch?.isRename ? "renamed" : "changed",
    oldMode: patch?.oldMode,
    newMode: patch?.newMode ?? /^index \S+ (\d+)$/m.exec(header)?.[1],
    binary: patch?.isBinary ?? false,
    count: () => countOf(hunks),
    rows: () => rowsOf(hunks),
  };
}

/** Null if the text is not a diff of git's. Git marks every line of a file's content, so none can pass for a header. */
export function parseDiff(text: string): FileDiff[] | null {
  if (!text.startsWith(FILE_START)) return null;
  const files: FileDiff[] = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf(`\n${FILE_START}`, start) + 1 || text.length;
    files.push(fileOf(text.slice(start, end), start));
    start = end;
  }
  return files;
}
