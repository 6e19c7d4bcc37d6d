/** Reading records from Lark, and telling which row each one is. */
import { z } from "zod";
import { secondsBetween } from "../../core/kernel/time.ts";
import { listAll, notYet } from "./calls.ts";
import { fromFields, tableOf } from "./cells.ts";
import { KEY } from "./columns.ts";
import { BATCH, movedTo, strayRow } from "./rows.ts";
import type { Cells, Row, Sheet } from "./sql/model.ts";
import { rowsWithKeys, saveRows, todosOfBase } from "./sql/rows.ts";
import type { Writer } from "./writer.ts";

/** How long Lark may fail to find a table or a row that it has just made. */
export const SETTLE_SECONDS = 10;
const MOST_CONDITIONS = 50;

export const Found = z.object({ record_id: z.string(), fields: z.record(z.string(), z.unknown()).default({}) });

export interface Seen {
  record: string;
  cells: Cells;
}

export async function secondsToSettle(writer: Writer): Promise<number> {
  return Math.max(0, SETTLE_SECONDS - secondsBetween(writer.base.made_at, await writer.now()));
}

export async function requireSettled(writer: Writer): Promise<void> {
  const early = await secondsToSettle(writer);
  if (early > 0) throw notYet("Lark may not show its newest rows yet.", early);
}

/** Our columns of every record or, given a few keys, of the records that have one. */
export async function search(writer: Writer, sheet: Sheet, keys?: string[]): Promise<Seen[]> {
  await requireSettled(writer);
  const { fields } = tableOf(writer.base, sheet);
  const conditions = keys?.map((key) => ({ field_name: fields[KEY[sheet]]?.name, operator: "is", value: [key] }));
  const body = {
    field_names: Object.values(fields).map(({ name }) => name),
    filter: conditions && conditions.length <= MOST_CONDITIONS ? { conjunction: "or", conditions } : undefined,
  };
  const path = `${writer.path(sheet)}/records/search`;
  const found = await listAll(writer.call, { method: "POST", path, body }, Found, BATCH);
  return found.map((one) => ({ record: one.record_id, cells: fromFields(writer.base, sheet, one.fields) }));
}

/**
 * A record with one of our keys becomes that key's row if the row has none, and is otherwise a copy, to be deleted.
 * Returns the records that are not ours.
 */
export async function adoptByKey(writer: Writer, sheet: Sheet, seen: Seen[]): Promise<Seen[]> {
  const { sql, base } = writer;
  const place = { base: base.id, sheet };
  const keyOf = ({ cells }: Seen) => String(cells[KEY[sheet]] ?? "");
  const keys = seen.map(keyOf).filter((key) => key && !key.startsWith("row:"));
  if (keys.length === 0) return seen;
  const rows = new Map((await rowsWithKeys(sql, place, keys)).map((row) => [row.key, row]));
  const todos = await todosOfBase(sql, base.id, sheet === "tasks" ? keys : []);

  const changed = new Map<string, Row>();
  const others: Seen[] = [];
  for (const one of seen) {
    const row = changed.get(keyOf(one)) ?? rows.get(keyOf(one));
    if (!row && !todos.has(keyOf(one))) others.push(one);
    else if (row?.record !== one.record) {
      const next = row && !row.record ? movedTo(row, one.record) : strayRow(place, one.record, true);
      changed.set(next.key, next);
    }
  }
  await saveRows(sql, [...changed.values()]);
  return others;
}
