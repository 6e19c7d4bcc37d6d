/** What each row should show, drawn from the current state. */

import { serviceStore } from "../../chat/delivery/message.ts";
import type { Goal } from "../../core/kernel/model.ts";
import { toUsd } from "../../core/operations/inputs/money.ts";
import { oldestOpenGates } from "../../core/store/reads/board.ts";
import { clean, clip } from "../../shared/text.ts";
import { goalsIn } from "./sql/bases.ts";
import { type CardFacts, cardsOf } from "./sql/cards.ts";
import type { Cells, Row, Sheet } from "./sql/model.ts";
import { type BaseWords, baseWords } from "./words.ts";
import type { Writer } from "./writer.ts";

const MOST_TEXT = 2000;
const MOST_QUESTIONS = 5;

/** `cells` is null if the row should not be there. */
export interface Wanted {
  row: Row;
  cells: Cells | null;
}

const text = (...lines: (string | null | undefined)[]) =>
  clip(clean(lines.filter(Boolean).join("\n")), MOST_TEXT) || null;

function freshness({ evidence }: CardFacts): string | null {
  if (!evidence) return null;
  if (evidence.stale) return "stale";
  return evidence.passed ? "fresh" : "failed";
}

function taskCells(card: CardFacts, row: Row, publicUrl: string, words: BaseWords): Cells {
  const { handoff, lease_expires_at } = card;
  return {
    title: text(card.title),
    status: card.status,
    priority: card.priority,
    notice: text(row.notice?.text),
    holder: card.holder,
    until: lease_expires_at && Math.floor(lease_expires_at.getTime() / 1000) * 1000,
    gate: text(...card.questions),
    evidence: text(card.evidence?.summary),
    freshness: freshness(card),
    handoff: text(handoff?.summary, handoff?.next && `${words.next}${handoff.next}`),
    link: `${publicUrl}/goals/${card.goal}/todos/${card.id}`,
    goal: card.goal,
    todo: card.id,
  };
}

async function wantedTasks({ sql, runtime, base }: Writer, rows: Row[]): Promise<Wanted[]> {
  const keys = rows.map(({ key }) => key);
  const cards = new Map((await cardsOf(sql, keys)).map((card) => [card.id, card]));
  return rows.map((was) => {
    const card = cards.get(was.key);
    if (was.retired || card?.status === "cancelled") return { row: was, cells: null };
    if (!card) return { row: was, cells: { notice: text(was.notice?.text) } };
    // A notice lasts until the card moves.
    const notice = was.notice?.status === card.status ? was.notice : null;
    const row = { ...was, notice, ref: card.evidence?.stale === false ? card.evidence.ref : null };
    return { row, cells: taskCells(card, row, runtime.publicUrl(), baseWords(base.language)) };
  });
}

function quotaText({ quota, used }: Goal, words: BaseWords): string {
  const limited = (["slots", "usd", "tokens"] as const).filter((resource) => quota[resource] !== null);
  const parts = limited.map((resource) => {
    const amounts = [used[resource], quota[resource]].map((amount) => (resource === "usd" ? toUsd(amount) : amount));
    return `${amounts.join(" / ")} ${words.quota[resource]}`;
  });
  return parts.join(", ") || words.quota.none;
}

async function goalCells({ sql, runtime, base }: Writer, id: string): Promise<Cells> {
  const { goal } = await serviceStore(runtime).readGoal(id);
  const { gates, total } = await oldestOpenGates(sql, id, MOST_QUESTIONS);
  return {
    goal: id,
    objective: text(goal.objective),
    state: goal.status,
    quota: quotaText(goal, baseWords(base.language)),
    gates: total,
    questions: text(...gates.map(({ question }) => question)),
    link: `${runtime.publicUrl()}/goals/${id}`,
  };
}

export async function wanted(writer: Writer, sheet: Sheet, marked: Row[]): Promise<Wanted[]> {
  if (marked.length === 0) return [];
  // A goal can leave while its rows are being written, which would undo their retirement.
  const present = new Set((await goalsIn(writer.sql, writer.base.id)).map(({ id }) => id));
  const rows = marked.map((row) => (row.goal && !present.has(row.goal) ? { ...row, retired: true } : row));
  if (sheet === "tasks") return wantedTasks(writer, rows);
  const drawn: Wanted[] = [];
  for (const row of rows) drawn.push({ row, cells: row.retired ? null : await goalCells(writer, row.key) });
  return drawn;
}
