import { rename, rm, stat, writeFile } from "node:fs/promises";
import { extname, resolve } from "node:path";
import { stringify } from "csv-stringify/sync";
import { type Cli, command, usageError } from "../command.ts";

const COLUMNS = [
  "id",
  "goal",
  "title",
  "status",
  "priority",
  "holder",
  "lease_expires_at",
  "question",
  "evidence",
  "evidence_passed",
  "evidence_stale",
  "handoff",
  "handoff_next",
  "url",
  "landing",
];

const FORMATS = {
  json: (cards: object[]) => JSON.stringify({ cards }, null, 2),
  // All text is quoted, as a spreadsheet set to split at semicolons would otherwise start a cell in the middle of one.
  csv: (cards: object[]) =>
    stringify(cards, {
      columns: COLUMNS,
      header: true,
      escape_formulas: true,
      quoted_string: true,
      record_delimiter: "windows",
      cast: { boolean: String },
    }),
};

function formatOf({ options, json }: Cli, file: string | undefined): keyof typeof FORMATS {
  const implied = file ? extname(file).slice(1).toLowerCase() || "csv" : json ? "json" : "csv";
  const format = typeof options.format === "string" ? options.format.trim().toLowerCase() : implied;
  if (format === "csv" || format === "json") return format;
  throw usageError(`The board can be written as csv or json, not ${format}. Name the file so, or pass --format.`);
}

async function allCards(cli: Cli): Promise<object[]> {
  const goal = await cli.goal();
  const cards = new Map<string, object>();
  let cursor: string | null = null;
  do {
    const page: { cards: { id: string }[]; next_cursor: string | null } = await cli
      .client()
      .call("board.export", { goal, limit: 200, cursor });
    for (const card of page.cards) cards.set(card.id, card);
    cursor = page.next_cursor;
  } while (cursor);
  return [...cards.values()];
}

/** An earlier export stays as it is until the new one is whole. */
async function replace(file: string, text: string): Promise<void> {
  if ((await stat(file).catch(() => undefined))?.isFile() === false)
    throw usageError(`${file} is not a plain file. Name one.`);
  const draft = `${file}.${process.pid}.part`;
  try {
    await writeFile(draft, text);
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw usageError(
      `Cannot write ${file} (${(error as NodeJS.ErrnoException).code}). Check its folder, and close it.`,
    );
  }
}

export const boardExportCommand = command({
  name: "board.export",
  summary: "Write a goal's whole board as CSV or JSON.",
  needs: "board.export",
  arguments: { "[file]": "Where to write (default: standard output)" },
  options: {
    "--goal <id>": "The goal's id",
    "--format <format>": "csv or json (default: by the file's name, else csv)",
  },
  examples: ["loopgate board export board.csv --goal ship", "loopgate board export --format json"],
  async run(cli) {
    const named = cli.args[0] === "-" ? undefined : cli.args[0];
    const format = formatOf(cli, named);
    const cards = await allCards(cli);
    const text = FORMATS[format](cards);
    if (!named) return cli.print(text.replace(/\n$/, ""));
    const file = resolve(cli.cwd, named);
    // Without the mark, Excel reads a CSV file in the machine's old code page.
    await replace(file, format === "csv" ? `\ufeff${text}` : `${text}\n`);
    cli.show({ file, cards: cards.length }, `Wrote ${cards.length} cards to ${file}.`);
  },
});
