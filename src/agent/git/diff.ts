/**
 * What a reviewer is shown of a commit. The runner and the lander work it out apart, often on different machines, so
 * it depends on the commits alone: not on anybody's settings, nor on attributes that an agent could write.
 */
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { TurnReport } from "../../client/types.ts";
import { shorten, storable } from "../../shared/text.ts";
import { temporaryFolder } from "../cli/private-files.ts";
import { askGit, listGit, privateCommit, type Repository, runGit, tryGit } from "./repository.ts";
import type { Clone } from "./target.ts";

export type NewDiff = NonNullable<TurnReport["change"]>;
type ChangedFile = NewDiff["listed"][number] & { from: string };

export interface Diff {
  base: string;
  revision: string;
  files: ChangedFile[];
  text: string;
  /** The text stops short of the diff's end. */
  cut: boolean;
}

export const MASK = "[secret]";
const MAX_TEXT_BYTES = 20 * 1024 ** 2;
const MOST_LISTED = 10;
const MOST_NAMED = 3;
const MAX_PATH_CHARACTERS = 300;

/** The same bases then always give the same commit. */
const FIXED_DATES = { GIT_AUTHOR_DATE: "2000-01-01T00:00:00Z", GIT_COMMITTER_DATE: "2000-01-01T00:00:00Z" };

/** One commit with the work of all of these. Conflicts stay in it with their markers, so a diff shows how they were resolved. */
export async function joinBases(repository: Repository, bases: readonly [string, ...string[]]) {
  let [base = bases[0], ...others] = bases.toSorted();
  const conflicted: string[] = [];
  for (const other of others) {
    const flags = ["--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories"];
    const options = { config: ["merge.conflictStyle=merge"] };
    const [merged, ...files] = (await tryGit(repository, ["merge-tree", ...flags, base, other], options)).stdout.split(
      "\0",
    );
    // Git before 2.38 cannot do this. The change then shows too much, never too little.
    if (!merged) continue;
    base = await privateCommit(repository, merged, [base, other], "What a todo builds on", FIXED_DATES);
    conflicted.push(...files.filter(Boolean));
  }
  return { base, conflicted };
}

/** What `revision` shares with the `others`. Where it shares nothing, all of its files are new. */
export async function baseOf(repository: Repository, revision: string, others: readonly string[]): Promise<string> {
  const [first, ...more] = (await askGit(repository, ["merge-base", "--all", revision, ...others]))?.split("\n") ?? [];
  if (first) return (await joinBases(repository, [first, ...more])).base;
  return privateCommit(repository, await runGit(repository, ["mktree"]), [], "Nothing", FIXED_DATES);
}

const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };

export async function diffBetween({ checkout, commonDir }: Clone, base: string, revision: string): Promise<Diff> {
  const folder = temporaryFolder();
  const output = join(folder.path, "diff");
  const withoutFiles = { root: folder.path, gitDir: commonDir, env: checkout.env };
  const options = {
    env: { GIT_INDEX_FILE: join(folder.path, "index"), GIT_ATTR_NOSYSTEM: "1", GIT_DIFF_OPTS: undefined },
    config: ["core.attributesFile=/dev/null", "core.quotePath=false", "diff.suppressBlankEmpty=false"],
  };
  const plainly = ["-r", "--find-renames", "-l1000", "--ignore-submodules=none", "--indent-heuristic"];
  const command = (...flags: string[]) => ["diff-tree", ...plainly, ...flags, base, revision];
  try {
    const [names, counts] = await Promise.all([
      listGit(withoutFiles, command("-z", "--name-status"), options),
      listGit(withoutFiles, command("-z", "--numstat"), options),
      runGit(withoutFiles, command("--patch", "--full-index", `--output=${output}`), options),
    ]);
    const read = createReadStream(output, { end: MAX_TEXT_BYTES });
    const whole = await text(read);
    const cut = read.bytesRead > MAX_TEXT_BYTES;
    const shown = cut ? whole.slice(0, whole.lastIndexOf("\n") + 1) : whole;
    return { base, revision, files: changedFiles(names, counts), text: shown, cut };
  } finally {
    folder.remove();
  }
}

/** Both lists have one entry for each file, followed for a rename by its two paths. */
function changedFiles(names: string[], counts: string[]): ChangedFile[] {
  const files: ChangedFile[] = [];
  for (let [name, count] = [0, 0]; name < names.length; ) {
    const status = STATUSES[names[name]?.charAt(0) ?? ""] ?? "changed";
    const [from = "", path = from] = names.slice(name + 1, (name += status === "renamed" ? 3 : 2));
    const [added = null, removed = null] = (counts[count]?.split("\t", 2) ?? []).map((n) =>
      n === "-" ? null : Number(n),
    );
    count += status === "renamed" ? 3 : 1;
    files.push({ path, from, status, added, removed });
  }
  return files;
}

const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e|testdata)\/|(^|[/._-])(test|spec)s?\.\w+$|(^|\/)test_[^/]+$|[a-z]Tests?\.\w+$/;
const CI_FILE =
  /^\.(github\/(workflows|actions)|circleci|buildkite|husky|ci)\/|(^|\/)(\.(gitlab-ci|travis|drone|pre-commit-config)\.ya?ml|(azure|bitbucket)-pipelines\.yml|Jenkinsfile|(jest|vitest|playwright|karma)\.conf(ig)?\.\w+|\.mocharc\.\w+|(pytest|tox)\.ini|conftest\.py|noxfile\.py)$/;
const TEST_SCRIPT = /^[+-].*"(pre|post)?(test|lint|check|ci)[\w:-]*"\s*:/m;
/** A password that could also be code is left unmasked, and must be warned of all the same. */
const URL_PASSWORD = /^\+.*:\/\/[^\s/@:]{1,200}:(?![$<{%])[^\s/@]{1,500}@/m;

/** Each file's part of the text. A file that became a link has two, under one heading. */
function partsOf(text: string): string[] {
  const heading = (part = "") => part.slice(0, part.indexOf("\n"));
  const parts: string[] = [];
  for (const part of `\n${text}`.split("\ndiff --git ").slice(1))
    parts.push(heading(parts.at(-1)) === heading(part) ? `${parts.pop()}\n${part}` : part);
  return parts;
}

/** The figures and warnings for a card. `masked` is the text as it will be shown. */
export function summarize({ base, revision, files, text, cut }: Diff, masked: string): Omit<NewDiff, "file"> {
  const [parts, maskedParts] = [partsOf(text), partsOf(masked)];
  const wasTest = ({ from, status }: ChangedFile) => status !== "added" && TEST_FILE.test(from);
  const isGone = ({ path, status }: ChangedFile) => status === "deleted" || !TEST_FILE.test(path);
  const found = {
    tests_deleted: files.filter((file) => wasTest(file) && isGone(file)),
    tests_changed: files.filter((file) => wasTest(file) && !isGone(file)),
    ci_changed: files.filter(
      ({ path, from }, n) =>
        CI_FILE.test(path) ||
        CI_FILE.test(from) ||
        (/(^|\/)package\.json$/.test(path) && TEST_SCRIPT.test(parts[n] ?? "")),
    ),
    secrets: files.filter((_, n) => parts[n] !== maskedParts[n] || URL_PASSWORD.test(parts[n] ?? "")),
    binary: files.filter(({ added }) => added === null),
    cut: cut ? files.slice(Math.max(parts.length - 1, 0)) : [],
  } satisfies Record<NewDiff["warnings"][number]["kind"], ChangedFile[]>;

  const name = ({ path }: ChangedFile) =>
    storable(shorten(path.trim() ? path : JSON.stringify(path), MAX_PATH_CHARACTERS));
  const lines = ({ added, removed }: ChangedFile) => (added ?? 0) + (removed ?? 0);
  return {
    base,
    revision,
    ...sizeOf(files),
    listed: files
      .toSorted((a, b) => lines(b) - lines(a))
      .slice(0, MOST_LISTED)
      .map((file) => ({ path: name(file), status: file.status, added: file.added, removed: file.removed })),
    warnings: (Object.keys(found) as (keyof typeof found)[])
      .map((kind) => ({ kind, count: found[kind].length, paths: found[kind].slice(0, MOST_NAMED).map(name) }))
      .filter(({ count }) => count > 0),
  };
}

function sizeOf(files: ChangedFile[]) {
  const sum = (lines: "added" | "removed") => files.reduce((so, file) => so + (file[lines] ?? 0), 0);
  return { files: files.length, added: sum("added"), removed: sum("removed") };
}

/**
 * Whether a card and its text showed this very diff. The text names every file's old and new contents by their hashes,
 * so a masked secret or a binary file cannot be swapped for another.
 */
export function wasShown(diff: Diff, card: Omit<NewDiff, "file">, shownText: string): boolean {
  const real = summarize(diff, shownText);
  const told = ({ files, added, removed, listed, warnings }: typeof card) =>
    JSON.stringify([
      [files, added, removed],
      listed.map((file) => [file.path, file.status, file.added, file.removed]),
      warnings.map(({ kind, count, paths }) => [kind, count, paths]),
    ]);
  const [lines, shownLines] = [diff.text.split("\n"), shownText.split("\n")];
  return (
    told(real) === told(card) &&
    lines.length === shownLines.length &&
    lines.every((line, n) => fitsMasked(line, shownLines[n] ?? ""))
  );
}

function fitsMasked(line: string, shown: string): boolean {
  if (line === shown) return true;
  const [start = "", ...pieces] = shown.split(MASK);
  const end = pieces.pop();
  // A mask never takes a line's first character, which says whether it was added, and never hides a file's hashes.
  if (end === undefined || !start || start.startsWith("index") || !line.startsWith(start)) return false;
  let at = start.length;
  for (const piece of pieces) {
    at = line.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return line.slice(at).endsWith(end);
}
