/** A reconcile learns what Lark really shows, and marks every row. It only ever restores: nobody is known to have asked. */
import { after } from "../../core/kernel/time.ts";
import { Anything } from "./calls.ts";
import { toFields } from "./cells.ts";
import { KEY, SHEETS } from "./columns.ts";
import { BaseFault, because, rowsHidden } from "./faults.ts";
import { adoptByKey, search } from "./records.ts";
import { isStray, movedTo } from "./rows.ts";
import type { Row, Sheet } from "./sql/model.ts";
import { allRows, dropRows, saveRows } from "./sql/rows.ts";
import type { Writer } from "./writer.ts";

export const DAY_SECONDS = 86_400;
/** A larger table is reconciled less often, so that an idle Base stays under 300 calls a month at any size. */
const CALLS_A_DAY = 6;

/** Advanced permissions make a search succeed with nothing. Making every row again would then double them all. */
async function requireReallyGone(writer: Writer, sheet: Sheet, row: Row): Promise<void> {
  const records = [{ record_id: row.record, fields: toFields(writer.base, sheet, { [KEY[sheet]]: row.key }) }];
  try {
    await writer.call(
      { method: "POST", path: `${writer.path(sheet)}/records/batch_update`, body: { records } },
      Anything,
    );
  } catch (error) {
    if (because(error, "noRecord")) return;
    throw error;
  }
  throw new BaseFault(rowsHidden);
}

export async function scan(writer: Writer, sheet: Sheet): Promise<void> {
  const place = { base: writer.base.id, sheet };
  const seen = await search(writer, sheet);
  const rows = await allRows(writer.sql, place);
  const placed = rows.filter((row) => row.record);
  const witness = placed.find((row) => !isStray(row));
  if (seen.length === 0 && witness) await requireReallyGone(writer, sheet, witness);

  const cellsOf = new Map(seen.map(({ record, cells }) => [record, cells]));
  const checked = placed.map((row) => {
    const shown = cellsOf.get(row.record ?? "");
    return shown ? { ...row, shown, dirty: true } : movedTo(row, null);
  });
  // What was taken for a new row is looked at afresh if it has a key: it may be a copy whose event was lost.
  const forgotten = (row: Row) => isStray(row) && (!row.record || Boolean(row.shown[KEY[sheet]]));
  const kept = checked.filter((row) => !forgotten(row));
  await dropRows(writer.sql, place, checked.filter(forgotten));
  await saveRows(writer.sql, kept);

  const tracked = new Set(kept.map(({ record }) => record));
  const untracked = seen.filter(({ record }) => !tracked.has(record));
  const others = await adoptByKey(writer, sheet, untracked);
  if (sheet === "tasks") await writer.save({ other_rows: others.length });
}

export async function reconcile(writer: Writer): Promise<void> {
  for (const sheet of SHEETS) await scan(writer, sheet);
  const days = Math.max(1, writer.calls / CALLS_A_DAY);
  await writer.save({ reconcile_at: after(await writer.now(), days * DAY_SECONDS) });
}
