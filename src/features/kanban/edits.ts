/** Reads a Base's inbox: decides which edits are requests, and marks every edited row to be drawn again. */

import { personWithAccount } from "../../chat/sql/people.ts";
import type { Service } from "../../core/runtime/service.ts";
import { fromEvent } from "./cells.ts";
import { KEY, SHEETS } from "./columns.ts";
import { editCard, putBack } from "./edit-card.ts";
import { fillNewRow } from "./new-row.ts";
import { adoptByKey } from "./records.ts";
import type { Editor } from "./request.ts";
import { differing, doubting, isStray, movedTo, strayRow } from "./rows.ts";
import { type Change, dropMessage, type Edit, nextMessage } from "./sql/inbox.ts";
import type { Row, Sheet } from "./sql/model.ts";
import { dropRows, rowsInDoubt, rowsOfRecords, saveRows } from "./sql/rows.ts";
import { baseWords } from "./words.ts";
import type { Writer } from "./writer.ts";

interface Reading {
  writer: Writer;
  sheet: Sheet;
  edit: Edit;
  /** Nobody, for our own writes, for an event that names no editor, and in the goals table. */
  editor: Editor | undefined;
}

/** The row as a change leaves it: null if it is gone, undefined if it is as it was. */
async function follow(reading: Reading, row: Row, change: Change): Promise<Row | null | undefined> {
  const { writer, sheet, edit, editor } = reading;
  const { base } = writer;
  if (change.action === "record_deleted") {
    if (isStray(row)) return null;
    const unplaced = movedTo(row, null);
    return editor ? putBack(writer, unplaced, baseWords(base.language).notice.deleted) : unplaced;
  }
  if (row.retired || (change.action === "record_added" && !isStray(row))) return undefined;

  const [before, after] = [fromEvent(base, sheet, change.before), fromEvent(base, sheet, change.after)];
  const touched = Object.keys({ ...before, ...after }).filter((id) => (before[id] ?? null) !== (after[id] ?? null));
  if (!editor) {
    // An echo of ours never starts from what the row shows now. So this ends, even if Lark rewords what we write.
    const drifted = touched.filter((id) => (before[id] ?? null) === row.shown[id]);
    return drifted.length > 0 ? doubting(row, drifted) : undefined;
  }

  const revision = edit.revision ?? Infinity;
  const current = touched.filter((id) => id in after && revision >= (row.revisions[id] ?? 0));
  const cells = Object.fromEntries(current.map((id) => [id, after[id] ?? null]));
  const stamps = edit.revision === null ? [] : current.map((id) => [id, revision] as const);
  const stamped = { ...row, revisions: { ...row.revisions, ...Object.fromEntries(stamps) } };
  if (isStray(row)) return fillNewRow(editor, stamped, cells);
  const asked = row.dirty ? cells : differing(cells, row.shown);
  return touched.length > 0 ? editCard(editor, doubting(stamped, touched), before, asked) : undefined;
}

/** Finds the records that look new and are, or may be, ours or copies of ours. None of them becomes a todo. */
async function sortOutOurs({ writer, sheet, edit }: Reading, rows: Map<string | null, Row>): Promise<Set<string>> {
  const { sql, base } = writer;
  const place = { base: base.id, sheet };
  const isNew = ({ record, action }: Change) => {
    const row = rows.get(record);
    return row ? isStray(row) && action === "record_added" : action !== "record_deleted";
  };
  const news = edit.changes.filter(isNew);
  const keyed = news
    .map(({ record, after }) => ({ record, cells: fromEvent(base, sheet, after) }))
    .filter(({ cells }) => cells[KEY[sheet]]);
  const mistaken = keyed.flatMap(({ record }) => rows.get(record) ?? []);
  await dropRows(sql, place, mistaken);
  await adoptByKey(writer, sheet, keyed);

  // While a create is in doubt, a row that nobody was seen to add may be one of its rows.
  const unseen = news.filter(({ action }) => action === "record_edited");
  const inDoubt = unseen.length > 0 && (await rowsInDoubt(sql, place)).length > 0;
  return new Set([...keyed, ...(inDoubt ? unseen : [])].map(({ record }) => record));
}

async function readEdit(service: Service, writer: Writer, edit: Edit): Promise<void> {
  const { sql, base } = writer;
  const sheet = SHEETS.find((one) => base.layout.tables[one]?.id === edit.table);
  if (!sheet) return;
  const place = { base: base.id, sheet };
  const named = sheet === "tasks" && edit.editor !== base.layout.bot ? edit.editor : null;
  const editor = named ? { service, writer, edit, person: await personWithAccount(sql, "lark", named) } : undefined;

  const reading = { writer, sheet, edit, editor };

  const records = edit.changes.map(({ record }) => record);
  const rows = new Map((await rowsOfRecords(sql, place, records)).map((row) => [row.record, row]));
  const skipped = await sortOutOurs(reading, rows);

  for (const change of edit.changes) {
    const row = rows.get(change.record) ?? (editor && strayRow(place, change.record));
    const next = row && !skipped.has(change.record) ? await follow(reading, row, change) : undefined;
    if (!row || next === undefined) continue;
    await writer.renew();
    if (next) await saveRows(sql, [next]);
    if (next?.key !== row.key) await dropRows(sql, place, [row]);
    if (next?.record) rows.set(change.record, next);
    else rows.delete(change.record);
  }
}

/** Makes no call to Lark, so an edit counts at once, even while the board itself must wait. */
export async function readInbox(service: Service, writer: Writer): Promise<void> {
  for (;;) {
    const next = await nextMessage(writer.sql, writer.base.id);
    if (!next) return;
    const { message } = next;
    await writer.renew();
    if (message.kind === "edit") await readEdit(service, writer, message);
    else if (message.kind === "fields") await writer.save({ stale: true });
    else await writer.save({ reconcile_at: await writer.now(), retry_at: null });
    await dropMessage(writer.sql, next.id);
  }
}
