/** Keeps the tasks table under its row limit. The todos stay as they are: only their rows are retired. */

import { BATCH } from "./rows.ts";
import { goalsIn } from "./sql/bases.ts";
import type { Base } from "./sql/model.ts";
import { countRows, retireOldestDone } from "./sql/room.ts";
import { rowsToMake } from "./sql/rows.ts";
import type { Writer } from "./writer.ts";

export const ROW_LIMIT = 20_000;
export const LEAST_ROW_LIMIT = 20;
/** The rest is left for rows that people add. */
const FILL = 0.9;
/** Retiring goes this much further than it must, so that it does not cost a call for each new todo. */
const SLACK = 0.05;

export const capacity = ({ row_limit, other_rows }: Base) => Math.max(0, Math.floor(row_limit * FILL) - other_rows);

/** Retires the oldest done rows if new ones need their place. Returns how many rows may be made. */
export async function makeRoom({ sql, base }: Writer): Promise<number> {
  const [next] = await rowsToMake(sql, { base: base.id, sheet: "tasks" }, 1);
  if (!next) return 0;
  const goals = await goalsIn(sql, base.id);
  const todos = goals.reduce((sum, goal) => sum + goal.last_position - goal.counts.cancelled, 0);
  if (todos <= capacity(base)) return capacity(base);

  const { placed, waiting } = await countRows(sql, base.id);
  const excess = placed + waiting - capacity(base);
  if (excess <= 0) return waiting;
  await retireOldestDone(sql, base.id, excess + Math.floor(base.row_limit * SLACK));
  return capacity(base) - (await countRows(sql, base.id)).placed;
}

/** The limit depends on the plan, and Lark tells it only by refusing a batch. False if it can go no lower. */
export async function lowerLimit(writer: Writer): Promise<boolean> {
  const { sql, base } = writer;
  const { placed, waiting } = await countRows(sql, base.id);
  const refusedAt = base.other_rows + placed + Math.min(waiting, BATCH);
  const row_limit = Math.min(refusedAt - 1, Math.floor(base.row_limit * FILL));
  if (row_limit < LEAST_ROW_LIMIT) return false;
  await writer.save({ row_limit });
  return true;
}
