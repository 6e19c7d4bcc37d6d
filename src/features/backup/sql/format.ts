/**
 * An export is lines of JSON: a header, one `{"table", "row"}` for each row, and a last line with the count of rows
 * and a checksum of the lines before it.
 */

import { createHash } from "node:crypto";
import { z } from "zod";
import { Refusal } from "../../../core/kernel/refusal.ts";
import { textDecoder } from "../../../shared/text.ts";

export const FORMAT = "loopgate-export";
export const VERSION = 1;
const LONGEST_LINE = 32 * 1024 * 1024;

const Header = z.object({
  format: z.literal(FORMAT),
  version: z.number(),
  migrations: z.array(z.string()),
  /** Each table's columns. */
  tables: z.record(z.string(), z.array(z.string())),
});
export type Header = z.infer<typeof Header>;

export const badFile = (cause: string, next = "Export again.") =>
  new Refusal("invalid_input", `${cause} Nothing was imported. ${next}`);

export const newerFile = (what: string) =>
  badFile(`The file comes from a newer Loopgate (it has ${what}).`, "Upgrade Loopgate, then import it.");

/** Counts and hashes lines as they pass. */
export function createSeal() {
  const hash = createHash("sha256");
  let rows = -1;
  return {
    add(line: string): string {
      rows++;
      hash.update(line).update("\n");
      return `${line}\n`;
    },
    end: () => ({ rows, sha256: hash.digest("hex") }),
  };
}

/** The lines that are not blank, trimmed: a byte-order mark or CRLF from a careless copy changes nothing. */
async function* lines(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<{ text: string; number: number }> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let partial = "";
  let number = 0;
  for await (const chunk of bytes) {
    decoder ??= textDecoder(chunk);
    const [first = "", ...others] = decoder.decode(chunk, { stream: true }).split("\n");
    const pieces = [partial + first, ...others];
    partial = pieces.pop() ?? "";
    for (const piece of pieces) {
      number++;
      if (piece.trim()) yield { text: piece.trim(), number };
    }
    if (partial.length > LONGEST_LINE)
      throw badFile(`Line ${number + 1} of the file is over 32 MiB, which no export's is.`);
  }
  if (partial.trim()) yield { text: partial.trim(), number: number + 1 };
}

function parse(text: string): Record<string, unknown> {
  try {
    return (JSON.parse(text) as Record<string, unknown> | null) ?? {};
  } catch {
    return {};
  }
}

function readHeader(text: string): Header {
  const value = parse(text);
  if (value.format === FORMAT && Number(value.version) > VERSION)
    throw newerFile(`format version ${Number(value.version)}`);
  const header = Header.safeParse(value);
  if (!header.success) throw notAnExport();
  return header.data;
}

const notAnExport = () =>
  badFile("The file does not begin as a Loopgate export does.", "Give a file just as `loopgate export` wrote it.");

/** Checks a whole file, from its header to its checksum. */
export async function verify(bytes: AsyncIterable<Uint8Array>): Promise<Header> {
  const seal = createSeal();
  let header: Header | undefined;
  let end: Record<string, unknown> | undefined;
  for await (const { text, number } of lines(bytes)) {
    if (end) throw badFile(`The file goes on after its end, at line ${number}.`, "Import one export at a time.");
    if (header) {
      const value = parse(text);
      if ("sha256" in value) end = value;
      else if (typeof value.table !== "string" || !Object.hasOwn(header.tables, value.table)) {
        throw badFile(`The file is truncated or damaged at line ${number}.`);
      }
    }
    header ??= readHeader(text);
    if (!end) seal.add(text);
  }
  if (!header) throw notAnExport();
  if (!end) throw badFile("The file is truncated: its last line is missing.");
  if (seal.end().sha256 !== end.sha256)
    throw badFile("The file was changed after it was exported: its checksum does not match.");
  return header;
}

const BATCH_CHARACTERS = 1024 * 1024;

/** The rows of a verified file, in batches of one table. They stay text, so that no number loses a digit. */
export async function* batches(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<{ table: string; lines: string[] }> {
  let batch = { table: "", lines: [] as string[], size: 0 };
  for await (const { text } of lines(bytes)) {
    const { table } = parse(text);
    if (typeof table !== "string") continue;
    if (table !== batch.table || batch.size > BATCH_CHARACTERS) {
      if (batch.size > 0) yield batch;
      batch = { table, lines: [], size: 0 };
    }
    batch.lines.push(text);
    batch.size += text.length;
  }
  if (batch.size > 0) yield batch;
}
