/** Our fields and options are remembered by id, so people may rename them. One that is gone is made again. */
import { z } from "zod";
import { listAll } from "./calls.ts";
import { tableOf } from "./cells.ts";
import { COLUMNS, type Column, fieldFor, labelOf, TYPES } from "./columns.ts";
import type { Field, Sheet } from "./sql/model.ts";
import { type BaseWords, baseWords } from "./words.ts";
import type { Writer } from "./writer.ts";

const Listed = z.object({
  field_id: z.string(),
  field_name: z.string(),
  type: z.number(),
  property: z.object({ options: z.array(z.object({ id: z.string(), name: z.string() })).nullish() }).nullish(),
});
type Listed = z.output<typeof Listed>;

function remember(column: Column, listed: Listed, was: Field | undefined, words: BaseWords): Field {
  const options = listed.property?.options ?? [];
  const choices = (column.choices ?? []).flatMap((choice) => {
    const option =
      options.find(({ id }) => id === was?.choices[choice]) ??
      options.find(({ name }) => name === labelOf(words, choice));
    return option ? [[choice, option.id] as const] : [];
  });
  return {
    id: listed.field_id,
    name: listed.field_name,
    options: Object.fromEntries(options.map(({ id, name }) => [id, name])),
    choices: Object.fromEntries(choices),
  };
}

/** The usual name, or a numbered one if people have taken that for a column of their own. */
function freeName(name: string, listed: Listed[]): string {
  const taken = new Set(listed.map(({ field_name }) => field_name));
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${name} ${number}`;
  return free;
}

const lostCells = (was: Field, now: Field) =>
  was.id !== now.id || Object.keys(was.options).some((option) => !(option in now.options));

export async function refreshFields(writer: Writer, sheet: Sheet): Promise<void> {
  const { base, call } = writer;
  const words = baseWords(base.language);
  const { fields } = tableOf(base, sheet);
  const path = `${writer.path(sheet)}/fields`;
  const listed = await listAll(call, { method: "GET", path }, Listed);

  for (const column of COLUMNS[sheet]) {
    const was = fields[column.id];
    const name = words.columns[column.id];
    const fitting = listed.filter(({ type }) => type === TYPES[column.type]);
    const ours = new Set(Object.values(fields).map(({ id }) => id));
    let found =
      fitting.find(({ field_id }) => field_id === was?.id) ??
      fitting.find(({ field_id, field_name }) => field_name === name && !ours.has(field_id));
    if (!found) {
      const body = fieldFor(column, words, freeName(name, listed));
      found = (await call({ method: "POST", path, body }, z.object({ field: Listed }))).field;
    }
    const field = remember(column, found, was, words);
    fields[column.id] = field;
    // A field or an option takes its cells with it, and no event says which.
    if (was && lostCells(was, field)) await writer.save({ reconcile_at: await writer.now() });
  }
  await writer.save();
}
