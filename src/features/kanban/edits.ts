/** Reads a Base's inbox: decides which edits are requests, and marks every edited row to be drawn again. */

import { fingerprint } from "../../core/kernel/fingerprint.ts";
import { PRIORITIES } from "../../core/kernel/model.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import type { Service } from "../../core/runtime/service.ts";
import { goalsOf, type Person, personWithAccount } from "../../core/store/directory.ts";
import type { InputOf, OutputOf } from "../../server/registry.ts";
import { fromEvent } from "./cells.ts";
import {
  type Cell,
  type Cells,
  differing,
  isStray,
  KEY,
  movedTo,
  type Row,
  strayRow,
  TABLE_NAMES,
  type TableName,
  withUnknownCells,
} from "./model.ts";
import { adoptByKey } from "./reconcile.ts";
import {
  type CardFacts,
  type Change,
  cardsOf,
  dropMessage,
  dropRows,
  type Edit,
  goalsIn,
  nextMessage,
  rowsOfRecords,
  saveRows,
  unconfirmedRows,
} from "./sql.ts";
import { type BaseWords, baseWords } from "./words.ts";
import type { Writer } from "./writer.ts";

/** Whom Lark named as making an edit. */
interface Editor {
  service: Service;
  writer: Writer;
  edit: Edit;
  /** Who that is, if Loopgate knows. */
  person: Person | undefined;
}

/** All that an edit in a Base can ask for. None of them answers a gate or completes a todo. */
type Requested = "todo.add" | "todo.edit" | "todo.reopen";

/** Calls an operation as the editor. Gives its reply or, in words for the card, why it was refused. */
async function callAsEditor<Name extends Requested>(
  { service, writer, edit, person }: Editor,
  name: Name,
  input: InputOf<Name>,
): Promise<OutputOf<Name> | string> {
  const words = baseWords(writer.base.language).notice;
  if (!person) return words.stranger;
  const idempotencyKey = `kanban:${fingerprint([edit.event, name, input])}`;
  try {
    return await service.call(name, input, { kind: "person", id: person.id, via: "lark" }, { idempotencyKey });
  } catch (error) {
    // The edit stays in the inbox until the service can decide it.
    if (!(error instanceof Refusal) || error.status >= 500) throw error;
    if (error.code === "forbidden") return name === "todo.add" ? words.viewer : words.notAllowed;
    return error.code === "not_found" ? words.stranger : error.message;
  }
}

type Notices = BaseWords["notice"];

const priorityOf = (cell: Cell | undefined) =>
  PRIORITIES.find((priority) => priority === String(cell).replace(/^\?/, "").trim().toUpperCase());

async function putBack({ sql, base }: Writer, row: Row, why: string): Promise<Row> {
  const [card] = await cardsOf(sql, [row.key]);
  return { ...row, notice: { text: baseWords(base.language).notice.putBack(why), status: card?.status ?? null } };
}

function whyNotMoved(card: Pick<CardFacts, "status" | "holder" | "questions">, to: Cell, words: Notices): string {
  if (card.status === "user_gate" || (card.status === "review" && card.questions.length > 0)) return words.gated;
  if (to === "done") return words.toDone;
  return card.holder ? words.held : words.status;
}

/** Gives the reason if the cell is to be put back. */
async function editCell(editor: Editor, card: CardFacts, column: string, from: Cell, to: Cell): Promise<unknown> {
  const words = baseWords(editor.writer.base.language).notice;
  const todo = { goal: card.goal, todo: card.id };
  if (column !== "title" && column !== "priority" && column !== "status") return words.readOnly;
  if (to === card[column]) return undefined;
  if (editor.edit.late && from !== card[column]) return words.late;

  if (column === "title") {
    const title = String(to ?? "").trim();
    return title ? callAsEditor(editor, "todo.edit", { ...todo, title }) : words.blank;
  }
  if (column === "priority") {
    const priority = priorityOf(to);
    return priority ? callAsEditor(editor, "todo.edit", { ...todo, priority }) : words.priority;
  }
  const reopens = to === "todo" && from === card.status && (from === "blocked" || from === "done");
  return reopens ? callAsEditor(editor, "todo.reopen", todo) : whyNotMoved(card, to, words);
}

/** Each cell is a request of its own. The row comes back with the reasons for those that were refused. */
async function editCard(editor: Editor, row: Row, before: Cells, asked: Cells): Promise<Row> {
  const { writer } = editor;
  // Clearing the notice dismisses it.
  const { notice, ...cells } = asked;
  const [card] = await cardsOf(writer.sql, [row.key]);
  if (!card || Object.keys(cells).length === 0) return notice === null ? { ...row, notice: null } : row;

  const reasons = new Set<string>();
  for (const [column, cell] of Object.entries(cells)) {
    const outcome = await editCell(editor, card, column, before[column] ?? null, cell);
    if (typeof outcome === "string") reasons.add(outcome);
  }
  return reasons.size > 0 ? putBack(writer, row, [...reasons].join(" ")) : { ...row, notice: null };
}

/** The goals that the row could be for: the one that it names, else the editor's own in this Base. */
async function candidates({ writer: { sql, base }, person }: Editor, named: Cells[string] | undefined) {
  const all = await goalsIn(sql, base.id);
  const open = all.filter(({ status }) => status !== "closed");
  const shown = (open.length > 0 ? open : all).map(({ id }) => id);
  const mine = person ? (await goalsOf(sql, { kind: "person", id: person.id })).map(({ goal }) => goal) : [];
  const choices = shown.filter((id) => mine.includes(id));
  if (!named) return { choices, goal: choices.length === 1 ? choices[0] : undefined };
  return { choices, goal: all.find(({ id }) => id === String(named).trim().toLowerCase())?.id };
}

/**
 * A row that a person adds. Lark makes it empty and reports each cell as it is typed, so it becomes a todo by steps.
 */
async function fillNewRow(editor: Editor, stray: Row, typed: Cells): Promise<Row> {
  const words = baseWords(editor.writer.base.language).notice;
  const cells = { ...stray.shown, ...typed };
  const row = { ...stray, shown: cells };
  const title = String(cells.title ?? "").trim();
  if (!title || !["title", "goal", "priority"].some((column) => column in typed)) return row;
  const refused = (why: string) => ({ ...row, dirty: true, notice: { text: words.notAdded(why), status: null } });

  const { goal, choices } = await candidates(editor, cells.goal);
  if (!goal) return refused(choices.length > 0 ? words.whichGoal(choices.join(", ")) : words.stranger);
  const priority = priorityOf(cells.priority);
  if (cells.priority && !priority) return refused(words.priority);
  const reply = await callAsEditor(editor, "todo.add", { goal, title, priority, key: `lark:${row.record}` });
  if (typeof reply === "string") return refused(reply);

  const { todo } = reply;
  const card = { ...movedTo(row, row.record), key: todo.id, goal, notice: null };
  if (!cells.status || cells.status === todo.status) return card;
  return putBack(editor.writer, card, whyNotMoved({ ...todo, questions: [] }, cells.status, words));
}

interface EditContext {
  writer: Writer;
  sheet: TableName;
  edit: Edit;
  /** Nobody, for our own writes, for an event that names no editor, and in the goals table. */
  editor: Editor | undefined;
}

/** The row as a change leaves it: null if it is gone, undefined if it is as it was. */
async function applyChange(context: EditContext, row: Row, change: Change): Promise<Row | null | undefined> {
  const { writer, sheet, edit, editor } = context;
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
    return drifted.length > 0 ? withUnknownCells(row, drifted) : undefined;
  }

  const revision = edit.revision ?? Infinity;
  const current = touched.filter((id) => id in after && revision >= (row.revisions[id] ?? 0));
  const cells = Object.fromEntries(current.map((id) => [id, after[id] ?? null]));
  const stamps = edit.revision === null ? [] : current.map((id) => [id, revision] as const);
  const stamped = { ...row, revisions: { ...row.revisions, ...Object.fromEntries(stamps) } };
  if (isStray(row)) return fillNewRow(editor, stamped, cells);
  const asked = row.dirty ? cells : differing(cells, row.shown);
  return touched.length > 0 ? editCard(editor, withUnknownCells(stamped, touched), before, asked) : undefined;
}

/** Finds the records that look new and are, or may be, ours or copies of ours. None of them becomes a todo. */
async function skipOwnRecords(
  { writer, sheet, edit }: EditContext,
  rows: Map<string | null, Row>,
): Promise<Set<string>> {
  const { sql, base } = writer;
  const place = { base: base.id, sheet };
  const isNew = ({ record, action }: Change) => {
    const row = rows.get(record);
    return row ? isStray(row) && action === "record_added" : action !== "record_deleted";
  };
  const added = edit.changes.filter(isNew);
  const keyed = added
    .map(({ record, after }) => ({ record, cells: fromEvent(base, sheet, after) }))
    .filter(({ cells }) => cells[KEY[sheet]]);
  const mistaken = keyed.flatMap(({ record }) => rows.get(record) ?? []);
  await dropRows(sql, place, mistaken);
  await adoptByKey(writer, sheet, keyed);

  // While a create is in doubt, a row that nobody was seen to add may be one of its rows.
  const unseen = added.filter(({ action }) => action === "record_edited");
  const inDoubt = unseen.length > 0 && (await unconfirmedRows(sql, place)).length > 0;
  return new Set([...keyed, ...(inDoubt ? unseen : [])].map(({ record }) => record));
}

async function readEdit(service: Service, writer: Writer, edit: Edit): Promise<void> {
  const { sql, base } = writer;
  const sheet = TABLE_NAMES.find((one) => base.layout.tables[one]?.id === edit.table);
  if (!sheet) return;
  const place = { base: base.id, sheet };
  const named = sheet === "tasks" && edit.editor !== base.layout.bot ? edit.editor : null;
  const editor = named ? { service, writer, edit, person: await personWithAccount(sql, "lark", named) } : undefined;

  const context = { writer, sheet, edit, editor };

  const records = edit.changes.map(({ record }) => record);
  const rows = new Map((await rowsOfRecords(sql, place, records)).map((row) => [row.record, row]));
  const skipped = await skipOwnRecords(context, rows);

  for (const change of edit.changes) {
    const row = rows.get(change.record) ?? (editor && strayRow(place, change.record));
    const next = row && !skipped.has(change.record) ? await applyChange(context, row, change) : undefined;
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
