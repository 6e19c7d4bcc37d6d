import type { Cells, Row } from "./sql/model.ts";
import type { Place } from "./sql/rows.ts";

/** The most rows in one call. Lark takes 1,000 in some, and 500 in all. */
export const BATCH = 500;

/** A record that shows no todo and no goal: a row that someone is still filling in, or a copy to be deleted. */
export function strayRow(place: Place, record: string, retired = false): Row {
  const memory = { shown: {}, revisions: {}, token: null, ref: null, notice: null };
  return { ...place, ...memory, key: `row:${record}`, goal: null, record, dirty: retired, retired };
}

export const isStray = (row: Row) => row.goal === null;

/** The row is at this record, or at none, and nothing is known of its cells. */
export const movedTo = (row: Row, record: string | null): Row => ({
  ...row,
  record,
  shown: {},
  token: null,
  dirty: true,
});

/** The row with these cells unknown, so that the next sync writes them. */
export function doubting(row: Row, columns: readonly string[]): Row {
  const shown = Object.fromEntries(Object.entries(row.shown).filter(([column]) => !columns.includes(column)));
  return { ...row, shown, dirty: true };
}

export const differing = (cells: Cells, from: Cells): Cells =>
  Object.fromEntries(Object.entries(cells).filter(([column, cell]) => cell !== from[column]));
