/** Reads words, ids and amounts as people type them. */
import { distance } from "fastest-levenshtein";
import type { Resource } from "../cards/parts.ts";

const QUOTED = /^(?:"([^"]*)"|'([^']*)'|[“”„]([^“”„]*)[“”]|[‘’]([^‘’]*)[‘’]|「([^「」]*)」|«([^«»]*)»|`([^`]*)`)$/s;

/** What was typed, without stray spaces, invisible marks or the quotes around the whole of it. */
export function unquote(text: string): string {
  const trimmed = text
    .replace(/[\u200b\ufeff\0]/g, "")
    .replace(/\r\n?/g, "\n")
    .replace(/[^\S\n]+/g, " ")
    .trim();
  return QUOTED.exec(trimmed)?.slice(1).join("").trim() ?? trimmed;
}

/** The first word, as a keyword or an id would be spelled, and the rest as it was typed. */
export function firstWord(text: string): [word: string, rest: string] {
  const [, word = "", rest = ""] = /^([^\s:：]*)[:：]?(.*)$/s.exec(unquote(text)) ?? [];
  const bare = unquote(word.normalize("NFKC").replace(/(?<=.)[,.!?。]$/, "")).replace(/^\*(.+)\*$/, "$1");
  return [bare.toLowerCase(), unquote(rest)];
}

/** The candidate that a typo was most likely meant to be. */
export function nearest(word: string, candidates: string[]): string | undefined {
  const scored = candidates.map((candidate) => ({ candidate, edits: distance(word.slice(0, 80), candidate) }));
  const [best] = scored.sort((a, b) => a.edits - b.edits);
  return best && best.edits <= 2 && best.edits < word.length ? best.candidate : undefined;
}

/** An id made of the first words of some text, or `fallback` if they have no Latin letters. */
export function slug(text: string, fallback: string): string {
  const words =
    text
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const id = words.slice(0, 4).join("-").slice(0, 40).replace(/-$/, "");
  return /[a-z]/.test(id) ? id : fallback;
}

/** The first letters and digits of a fingerprint, to end an id with. */
export function idSuffix(fingerprint: string, length: number): string {
  return fingerprint
    .toLowerCase()
    .replace(/[^a-z0-9]/g, "")
    .slice(0, length);
}

export const languageOf = (text: string) => (/\p{Script=Han}/u.test(text) ? "zh" : "en");

const AMOUNT =
  /^(\$)? ?(none|unlimited|不限|\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)(k|m)? ?(\$|[a-z]+|轮次?|美元)?$/;
const UNITS: [RegExp, Resource][] = [
  [/^(slots?|turns?|轮次?)$/, "slots"],
  [/^(\$|usd|dollars?|美元)$/, "usd"],
  [/^tokens?$/, "tokens"],
];
const SCALES: Record<string, number> = { k: 1e3, m: 1e6 };

/** Reads "200", "200 slots", "$25", "2m tokens" or "usd none". `1,5` could be two things, so it is neither. */
export function readAmount(text: string): { limit: Resource; value: number | null } | undefined {
  const unitLast = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/^(slots?|usd|tokens?)[ =]+(.+)$/, "$2 $1");
  const [, dollar, figure, scale = "", unit = dollar ?? "slots"] = AMOUNT.exec(unitLast) ?? [];
  const limit = UNITS.find(([names]) => names.test(unit))?.[1];
  if (!figure || !limit || (dollar && limit !== "usd")) return undefined;
  if (!/^\d/.test(figure)) return { limit, value: null };
  const value = Number((Number(figure.replaceAll(",", "")) * (SCALES[scale] ?? 1)).toFixed(6));
  return limit === "usd" || Number.isInteger(value) ? { limit, value } : undefined;
}
