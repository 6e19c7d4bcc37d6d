/** Between our cells, which are keyed by column and hold the kernel's values, and the forms that Lark uses. */
import { z } from "zod";
import { parseJson } from "../../chat/transport.ts";
import { COLUMNS, type Column, labelOf } from "./columns.ts";
import { BaseFault, tableGone } from "./faults.ts";
import type { Base, Cell, Cells, Field, Sheet, Table } from "./sql/model.ts";
import { type BaseWords, baseWords } from "./words.ts";

const Piece = z.object({ text: z.string().nullish(), link: z.string().nullish() });
const Pieces = z.union([z.array(Piece), Piece.transform((piece) => [piece])]);

export function tableOf(base: Base, sheet: Sheet): Table {
  const table = base.layout.tables[sheet];
  if (!table) throw new BaseFault(tableGone);
  return table;
}

function fieldsOf(base: Base, sheet: Sheet): [Column, Field][] {
  const { fields } = tableOf(base, sheet);
  return COLUMNS[sheet].flatMap((column): [Column, Field][] => {
    const field = fields[column.id];
    return field ? [[column, field]] : [];
  });
}

/** People may rename an option, so it is written under the name that its id has now. */
const optionName = (field: Field, choice: string, words: BaseWords) =>
  field.options[field.choices[choice] ?? ""] ?? labelOf(words, choice);

function write({ type, choices }: Column, field: Field, cell: Cell, words: BaseWords): unknown {
  if (cell === null) return null;
  if (type === "link") return { text: words.open, link: cell };
  return choices ? optionName(field, String(cell), words) : cell;
}

/** Postgres cannot store these, and no cell of ours holds one. */
const storable = (text: string) => text.replace(/[\0\p{Surrogate}]/gu, "\ufffd");

function textOf(value: unknown, part: "text" | "link"): string {
  if (typeof value === "string") return storable(value);
  const pieces = Pieces.safeParse(value).data;
  return storable(pieces?.map((piece) => piece[part] ?? "").join("") ?? JSON.stringify(value));
}

function read({ type, choices }: Column, field: Field, value: unknown, words: BaseWords): Cell {
  const text = textOf(value ?? "", type === "link" ? "link" : "text");
  if (text === "") return null;
  if (type === "number" || type === "date") return Number.isFinite(Number(text)) ? Number(text) : text;
  if (type !== "select") return text;
  const name = Object.hasOwn(field.options, text) ? String(field.options[text]) : text;
  // An option that people added must not pass for one of ours, whatever they called it.
  return choices ? (choices.find((choice) => optionName(field, choice, words) === name) ?? `?${name}`) : name;
}

export function toFields(base: Base, sheet: Sheet, cells: Cells): Record<string, unknown> {
  const words = baseWords(base.language);
  const given = fieldsOf(base, sheet).filter(([{ id }]) => id in cells);
  return Object.fromEntries(
    given.map(([column, field]) => [field.name, write(column, field, cells[column.id] ?? null, words)]),
  );
}

/** A record as a search returns it: by field name, with no empty cells. */
export function fromFields(base: Base, sheet: Sheet, fields: Record<string, unknown>): Cells {
  const words = baseWords(base.language);
  return Object.fromEntries(
    fieldsOf(base, sheet).map(([column, field]) => [column.id, read(column, field, fields[field.name], words)]),
  );
}

/** Values as an event carries them: by field id, as JSON or as bare text. People's own columns are left out. */
export function fromEvent(base: Base, sheet: Sheet, values: Record<string, string>): Cells {
  const words = baseWords(base.language);
  const given = fieldsOf(base, sheet).filter(([, { id }]) => id in values);
  const parsed = (raw = "") => (/^[["{]|^null$/.test(raw) && parseJson(raw) !== undefined ? parseJson(raw) : raw);
  return Object.fromEntries(
    given.map(([column, field]) => [column.id, read(column, field, parsed(values[field.id]), words)]),
  );
}
