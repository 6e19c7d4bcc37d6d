/** What follows `lane` in a chat message. */
import { unquote } from "../../../chat/commands/parse.ts";

const QUOTED = `"[^"]*"|'[^']*'|[“”„][^“”„]*[“”]|‘[^‘’]*’|「[^「」]*」`;
const NAME = "[A-Za-z][\\w-]{0,39}";
/** A value with no quotes runs up to the next `name=`. */
const PAIR = new RegExp(`(${NAME}) ?[=＝]\\s*(${QUOTED}|.*?)(?:\\s+(?=${NAME} ?[=＝])|$)`, "gsy");

/** `issue=7 topic="cats and dogs"`; null if that is not what was typed. */
export function pairsIn(text: string): Record<string, string> | null {
  const pairs = [...text.matchAll(PAIR)];
  if (pairs.map(([whole]) => whole).join("") !== text) return null;
  return Object.fromEntries(pairs.map(([, name = "", value = ""]) => [name, unquote(value)]));
}

/** A file pasted after `lane check`, with its indentation, and without the fence around it. */
export function pastedFile(message: string): string {
  const pasted = message.replace(/^.*?\bcheck\b[:：]? *\r?\n?/is, "");
  return /^\s*```(?:ya?ml(?=\s))? *\r?\n?(.*)```\s*$/s.exec(pasted)?.[1] ?? pasted;
}
