const graphemes = new Intl.Segmenter("en", { granularity: "grapheme" });

/** Controls, lone surrogates and the marks that reverse text, with which one address can be made to read as another. */
const UNSAFE = /[^\P{Cc}\n\t]|\p{Cs}|[\u202a-\u202e\u2066-\u2069]/gu;

export const clean = (text: string) => text.replace(UNSAFE, "").trim();

/** At most `most` UTF-16 units, cut between whole characters and marked with an ellipsis. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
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
