/** Controls, the marks that reorder text, and whatever prints as nothing or passes for a plain space. */
const UNSEEN = /(?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** A command as a person must see it: with each character that they could not see spelled out, and none removed. */
export function visible(command: string): string {
  return command.replace(UNSEEN, (mark) => `‹U+${mark.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`);
}
