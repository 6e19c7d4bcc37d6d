/** Updates and deletes. Both can be repeated, so one whose outcome is unknown is simply sent again. */

import { Anything } from "./calls.ts";
import { toFields } from "./cells.ts";
import { BATCH, differing, doubting } from "./rows.ts";
import type { Sheet } from "./sql/model.ts";
import { dropRows, rowsToChange, saveRows } from "./sql/rows.ts";
import { wanted } from "./wanted.ts";
import type { Writer } from "./writer.ts";

type Update = Awaited<ReturnType<typeof sort>>["updates"][number];

/** Settles the next marked rows that need no call, and gives the rest. */
async function sort(writer: Writer, sheet: Sheet, after: string) {
  const rows = await rowsToChange(writer.sql, { base: writer.base.id, sheet }, after, BATCH);
  const drawn = await wanted(writer, sheet, rows);
  const kept = drawn.flatMap(({ row, cells }) => (cells ? { row, changed: differing(cells, row.shown) } : []));
  const same = kept.filter(({ changed }) => Object.keys(changed).length === 0);
  await saveRows(
    writer.sql,
    same.map(({ row }) => ({ ...row, dirty: false })),
  );
  return {
    last: rows.length === BATCH ? rows.at(-1)?.key : undefined,
    updates: kept.filter(({ changed }) => Object.keys(changed).length > 0),
    deletes: drawn.flatMap(({ row, cells }) => (cells ? [] : row)),
  };
}

/** Only the cells that changed are sent, so an edit that a person is making to another is not overwritten. */
async function update(writer: Writer, sheet: Sheet, updates: Update[]): Promise<void> {
  const { sql, base } = writer;
  // Stored first: if the reply is lost and the todo then changes back, Lark may still hold this value.
  await saveRows(
    sql,
    updates.map(({ row, changed }) => doubting(row, Object.keys(changed))),
  );
  const records = updates.map(({ row, changed }) => ({
    record_id: row.record,
    fields: toFields(base, sheet, changed),
  }));
  await writer.call(
    { method: "POST", path: `${writer.path(sheet)}/records/batch_update`, body: { records } },
    Anything,
  );
  await saveRows(
    sql,
    updates.map(({ row, changed }) => ({ ...row, shown: { ...row.shown, ...changed }, dirty: false })),
  );
}

async function remove(writer: Writer, sheet: Sheet, rows: Update["row"][]): Promise<void> {
  const records = rows.flatMap(({ record }) => record ?? []);
  const path = `${writer.path(sheet)}/records/batch_delete`;
  if (records.length > 0) await writer.call({ method: "POST", path, body: { records } }, Anything);
  await dropRows(writer.sql, { base: writer.base.id, sheet }, rows);
}

/** Calls wait for a full batch, so a few changes among many marked rows still cost one. */
export async function changeRows(writer: Writer, sheet: Sheet): Promise<void> {
  const updates: Update[] = [];
  const deletes: Update["row"][] = [];
  for (let after: string | undefined = ""; after !== undefined; ) {
    await writer.renew();
    const next = await sort(writer, sheet, after);
    updates.push(...next.updates);
    deletes.push(...next.deletes);
    after = next.last;
    const least = after === undefined ? 1 : BATCH;
    while (updates.length >= least) await update(writer, sheet, updates.splice(0, BATCH));
    while (deletes.length >= least) await remove(writer, sheet, deletes.splice(0, BATCH));
  }
}
