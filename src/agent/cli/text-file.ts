import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { textDecoder } from "../../shared/text.ts";
import { type Terminal, usageError } from "./command.ts";

export const MAX_INPUT_BYTES = 4 * 1024 * 1024;

/** Text as editors and Windows shells save it: UTF-8 or UTF-16, with or without a BOM, with any line ends. */
function decodeText(bytes: Uint8Array, source: string): string {
  let text: string;
  try {
    text = textDecoder(bytes, { fatal: true }).decode(bytes);
  } catch {
    const lenient = textDecoder(bytes).decode(bytes);
    throw usageError(
      `${source}:${lineAt(lenient, lenient.indexOf("\uFFFD"))}: not valid UTF-8. Save the file as UTF-8.`,
    );
  }
  if (text.includes("\0")) {
    throw usageError(`${source}:${lineAt(text, text.indexOf("\0"))}: holds a NUL character, so it is not text.`);
  }
  return text.replace(/\r\n?/g, "\n");
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

export function readTextFile(path: string, maxBytes = MAX_INPUT_BYTES): string {
  let bytes: Buffer | null;
  try {
    bytes = statSync(path).size > maxBytes ? null : readFileSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw usageError(`Cannot read ${path}: ${code === "ENOENT" ? "there is no such file" : code}.`);
  }
  if (!bytes) throw usageError(`${path} is larger than the limit of ${maxBytes / 1024 / 1024} MiB.`);
  return decodeText(bytes, path);
}

/** A file that a flag names; `-` is stdin. */
export async function readInput(terminal: Terminal, name: string): Promise<string> {
  return name === "-" ? decodeText(await terminal.stdin(), "stdin") : readTextFile(resolve(terminal.cwd, name));
}
