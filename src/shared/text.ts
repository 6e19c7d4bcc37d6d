/** Made on first use, since making it would slow every call of the CLI. */
let graphemes: Intl.Segmenter | undefined;

/** Controls, lone surrogates and the marks that reverse text, with which one address can be made to read as another. */
const UNSAFE = /[^\P{Cc}\n\t]|\p{Cs}|[\u202a-\u202e\u2066-\u2069]/gu;

export const clean = (text: string) => text.replace(UNSAFE, "").trim();

/** At most `most` UTF-16 units, cut between whole characters and marked with an ellipsis. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  graphemes ??= new Intl.Segmenter("en", { granularity: "grapheme" });
  const end = graphemes.segment(text.slice(0, most + 2)).containing(most - 1)?.index ?? 0;
  return `${text.slice(0, end).trimEnd()}…`;
}

/** One short line that is never empty: a label, a title, an item in a list. */
export const line = (text: string, most = 120) => clip(clean(text).replace(/\s+/g, " "), most) || "—";

export function shorten(text: string, characters: number): string {
  const all = text.length > characters ? Array.from(text.slice(0, 2 * characters + 2)) : [];
  return all.length > characters ? `${all.slice(0, characters - 1).join("")}…` : text;
}

export function oneLine(text: string, characters: number): string {
  return shorten(text.replace(/\s+/g, " ").trim(), characters);
}

/** The decoder for bytes that start with `head`: UTF-16 after its byte-order mark, as PowerShell's `>` writes, or else UTF-8. */
export function textDecoder(head: Uint8Array, options?: { fatal: boolean }): InstanceType<typeof TextDecoder> {
  return new TextDecoder(head[0] === 0xff ? "utf-16le" : head[0] === 0xfe ? "utf-16be" : "utf-8", options);
}

/** JSON can spell a NUL or half of a character, and Postgres can store neither. */
export const storable = (text: string) => text.replace(/[\0\p{Surrogate}]/gu, "\ufffd");

/** Controls, the marks that reorder text, and whatever prints as nothing or passes for a plain space. */
const UNSEEN = /(?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
const UNSEEN_RUN = new RegExp(`((?:${UNSEEN.source})+)`, "u");

/** Splits text so that every second part is a run of unseen characters. */
export const splitAtUnseen = (text: string): string[] => text.split(UNSEEN_RUN);

/** A command with each unseen character spelled out. The kernel, which imports nothing, has a copy that a test keeps equal. */
export function visible(command: string): string {
  return command.replace(UNSEEN, (mark) => `‹U+${mark.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`);
}
