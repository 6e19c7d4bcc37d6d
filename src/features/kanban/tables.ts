/** Loopgate keeps two tables of its own in a Base, and touches no other. */
import { z } from "zod";
import type { Goal } from "../../core/kernel/model.ts";
import { Anything, type Call, listAll } from "./calls.ts";
import { tableOf } from "./cells.ts";
import { COLUMNS, fieldFor, SHEETS, TYPES } from "./columns.ts";
import { refreshFields } from "./fields.ts";
import { secondsToSettle } from "./records.ts";
import { markAllNext } from "./sql/marks.ts";
import type { Sheet } from "./sql/model.ts";
import { allRows, dropRows } from "./sql/rows.ts";
import { baseWords } from "./words.ts";
import type { Writer } from "./writer.ts";

const Listed = z.object({ table_id: z.string(), name: z.string() });

export const listTables = (call: Call, base: string) =>
  listAll(call, { method: "GET", path: `bitable/v1/apps/${base}/tables` }, Listed);

async function makeTable(writer: Writer, sheet: Sheet): Promise<string> {
  const words = baseWords(writer.base.language);
  const table = {
    name: words.tables[sheet],
    default_view_name: sheet === "tasks" ? words.views.all : words.views.goals,
    fields: COLUMNS[sheet].map((column) => fieldFor(column, words)),
  };
  const path = `bitable/v1/apps/${writer.base.id}/tables`;
  const { table_id } = await writer.call({ method: "POST", path, body: { table } }, Listed.pick({ table_id: true }));
  writer.base.made_at = await writer.now();
  return table_id;
}

/** Finds each table by its id, else by its name, else makes it. */
export async function ensureTables(writer: Writer): Promise<void> {
  const { sql, base } = writer;
  const { layout } = base;
  const listed = await listTables(writer.call, base.id);
  const has = (id: string | undefined) => listed.some(({ table_id }) => table_id === id);
  const settling = (await secondsToSettle(writer)) > 0;

  for (const sheet of SHEETS) {
    const known = layout.tables[sheet];
    const unlisted = settling && known && Object.keys(known.fields).length === 0;
    if (!has(known?.id) && !unlisted) {
      const found = listed.find(({ name }) => name === baseWords(base.language).tables[sheet]);
      layout.tables[sheet] = { id: found?.table_id ?? (await makeTable(writer, sheet)), fields: {} };
      if (sheet === "tasks") layout.views = {};
      await dropRows(sql, { base: base.id, sheet }, await allRows(sql, { base: base.id, sheet }));
      await markAllNext(sql, base.id);
      // A table that was there already may hold our rows, which must be found before any is made.
      await writer.save(found ? { reconcile_at: await writer.now() } : { other_rows: 0 });
    }
    await refreshFields(writer, sheet);
  }

  if (has(layout.blank)) {
    await writer.call({ method: "DELETE", path: `bitable/v1/apps/${base.id}/tables/${layout.blank}` }, Anything);
  }
  layout.blank = undefined;
}

/** Lets people choose the goal for a new row. Lark replaces the options whole, so the others are sent as they are. */
export async function offerGoal(writer: Writer, goal: Goal): Promise<void> {
  const field = tableOf(writer.base, "tasks").fields.goal;
  if (!field || Object.values(field.options).includes(goal.id)) return;
  const options = [...Object.entries(field.options).map(([id, name]) => ({ id, name })), { name: goal.id }];
  const body = { field_name: field.name, type: TYPES.select, property: { options } };
  await writer.call({ method: "PUT", path: `${writer.path("tasks")}/fields/${field.id}`, body }, Anything);
  await refreshFields(writer, "tasks");
}
