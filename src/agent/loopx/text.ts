import { createHash } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import { type ParseError, parse } from "jsonc-parser";
import type { Report } from "../../shared/loopx-plan.ts";
import { usageError } from "../cli/command.ts";
import { lineAt, readTextFile } from "../cli/text-file.ts";

const MAX_FILE_BYTES = 64 * 1024 * 1024;

export function damaged(file: string, line: number, fault: string): Error {
  return usageError(`${file}:${line}: ${fault}. Nothing was imported.`);
}

export function readLoopxFile(file: string): string {
  return stripVTControlCharacters(readTextFile(file, MAX_FILE_BYTES));
}

/** `JSON.parse` does not always say where it failed, so a second parser finds the line. */
export function parseJsonAt(file: string, text: string, firstLine = 1): unknown {
  try {
    return JSON.parse(text);
  } catch {
    const errors: ParseError[] = [];
    parse(text.slice(0, 1_000_000).replace(/[[{]{100,}.*/s, ""), errors, { disallowComments: true });
    throw damaged(file, firstLine - 1 + lineAt(text, errors[0]?.offset ?? 0), "not valid JSON");
  }
}

/** ISO 8601 with any offset, in UTC; null for anything else, since a time without an offset could be any of 24. */
export function utcTime(text: string): string | null {
  const [, day, time] =
    /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d))$/i.exec(text.trim()) ?? [];
  const date = new Date(`${day}T${time?.toUpperCase()}`);
  return Number.isNaN(date.getTime()) ? null : date.toISOString();
}

export function digest(text: string, length: number): string {
  return createHash("sha256").update(text).digest("hex").slice(0, length);
}

/** A LoopX name as a Loopgate id. The digest keeps two names that differ only in what was replaced apart. */
export function idFor(kind: "goal" | "agent", name: string, report: Report): string {
  const plain = name.trim().toLowerCase();
  if (/^[a-z0-9][a-z0-9_-]{0,63}$/.test(plain)) return plain;
  const stem = plain
    .replace(/[^a-z0-9_]+/g, "-")
    .replace(/^[-_]+|-+$/g, "")
    .slice(0, 56);
  const id = `${stem || kind}-${digest(plain, 6)}`;
  report(`The ${kind} "${name}" is named ${id}: an id has only a-z, 0-9, - and _.`);
  return id;
}

/** The text in pieces of at most `limit` code points. */
export function pieces(text: string, limit: number): string[] {
  return (text.match(new RegExp(`[^]{1,${limit}}`, "gu")) ?? []).filter((piece) => piece.trim());
}

/** What fits a field, and the whole when that is less than all. */
export function fit(text: string, limit: number): { head: string; whole: string | null } {
  if (pieces(text, limit).length <= 1) return { head: text, whole: null };
  return { head: `${pieces(text, limit - 1)[0]}…`, whole: text };
}

export function paragraphs(...parts: (string | null | undefined | false)[]): string | null {
  return parts.filter(Boolean).join("\n\n") || null;
}
