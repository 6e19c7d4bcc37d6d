/** A row that a person adds. Lark makes it empty and reports each cell as it is typed, so it becomes a todo by steps. */
import { goalsOf } from "../../core/store/directory.ts";
import { priorityOf, putBack, whyNotMoved } from "./edit-card.ts";
import { type Editor, request } from "./request.ts";
import { movedTo } from "./rows.ts";
import { goalsIn } from "./sql/bases.ts";
import type { Cells, Row } from "./sql/model.ts";
import { baseWords } from "./words.ts";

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

export async function fillNewRow(editor: Editor, stray: Row, typed: Cells): Promise<Row> {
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
  const reply = await request(editor, "todo.add", { goal, title, priority, key: `lark:${row.record}` });
  if (typeof reply === "string") return refused(reply);

  const { todo } = reply;
  const card = { ...movedTo(row, row.record), key: todo.id, goal, notice: null };
  if (!cells.status || cells.status === todo.status) return card;
  return putBack(editor.writer, card, whyNotMoved({ ...todo, questions: [] }, cells.status, words));
}
