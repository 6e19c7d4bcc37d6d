/** What a person's edit of a card asks for. */
import { PRIORITIES } from "../../core/kernel/model.ts";
import { type Editor, request } from "./request.ts";
import { type CardFacts, cardsOf } from "./sql/cards.ts";
import type { Cell, Cells, Row } from "./sql/model.ts";
import { type BaseWords, baseWords } from "./words.ts";
import type { Writer } from "./writer.ts";

type Notices = BaseWords["notice"];

export const priorityOf = (cell: Cell | undefined) =>
  PRIORITIES.find((priority) => priority === String(cell).replace(/^\?/, "").trim().toUpperCase());

export async function putBack({ sql, base }: Writer, row: Row, why: string): Promise<Row> {
  const [card] = await cardsOf(sql, [row.key]);
  return { ...row, notice: { text: baseWords(base.language).notice.putBack(why), status: card?.status ?? null } };
}

export function whyNotMoved(
  card: Pick<CardFacts, "status" | "holder" | "questions">,
  to: Cell,
  words: Notices,
): string {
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
    return title ? request(editor, "todo.edit", { ...todo, title }) : words.blank;
  }
  if (column === "priority") {
    const priority = priorityOf(to);
    return priority ? request(editor, "todo.edit", { ...todo, priority }) : words.priority;
  }
  const reopens = to === "todo" && from === card.status && (from === "blocked" || from === "done");
  return reopens ? request(editor, "todo.reopen", todo) : whyNotMoved(card, to, words);
}

/** Each cell is a request of its own. The row comes back with the reasons for those that were refused. */
export async function editCard(editor: Editor, row: Row, before: Cells, asked: Cells): Promise<Row> {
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
