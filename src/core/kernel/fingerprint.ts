import { createHash } from "node:crypto";

export function fingerprint(parts: readonly unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("base64url").slice(0, 22);
}

/** Case and spacing do not make words different. */
export function gist(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, "");
}
