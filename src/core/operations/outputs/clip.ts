export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** Cuts text, between characters, until it takes at most `bytes` in JSON. An ellipsis shows the cut. */
export function clip(text: string, bytes: number): string {
  if (jsonBytes(text) <= bytes) return text;
  let kept = "";
  let used = jsonBytes("…");
  for (const character of text) {
    used += jsonBytes(character) - 2;
    if (used > bytes) break;
    kept += character;
  }
  return `${kept}…`;
}
