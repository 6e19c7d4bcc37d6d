/**
 * Creates. A batch's client token is stored before it is sent. While a token is there, the outcome is unknown:
 * the rows are looked for by their key, and those that are not found are sent again under the same token.
 */
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { notYet } from "./calls.ts";
import { fromFields, toFields } from "./cells.ts";
import { KEY } from "./columns.ts";
import { because, isLarks } from "./faults.ts";
import { adoptByKey, Found, SETTLE_SECONDS, search } from "./records.ts";
import { BATCH, movedTo } from "./rows.ts";
import type { Cells, Row, Sheet } from "./sql/model.ts";
import { dropRows, rowsInDoubt, rowsToMake, saveRows } from "./sql/rows.ts";
import { wanted } from "./wanted.ts";
import type { Writer } from "./writer.ts";

const Made = z.object({ records: z.array(Found) });

export async function findLostRows(writer: Writer, sheet: Sheet): Promise<void> {
  const rows = await rowsInDoubt(writer.sql, { base: writer.base.id, sheet });
  if (rows.length === 0) return;
  const keys = rows.map(({ key }) => key);
  await adoptByKey(writer, sheet, await search(writer, sheet, keys));
}

const filled = (cells: Cells) => Object.fromEntries(Object.entries(cells).filter(([, cell]) => cell !== null));

async function create(writer: Writer, sheet: Sheet, batch: { row: Row; cells: Cells }[]): Promise<void> {
  const { sql, base } = writer;
  const earlier = batch[0]?.row.token ?? null;
  const client_token = earlier ?? randomUUID();
  const keep = (token: string | null) =>
    saveRows(
      sql,
      batch.map(({ row }) => ({ ...row, token })),
    );
  await keep(client_token);
  await writer.save({ made_at: await writer.now() });

  const records = batch.map(({ cells }) => ({ fields: toFields(base, sheet, filled(cells)) }));
  const path = `${writer.path(sheet)}/records/batch_create`;
  const made = await writer
    .call({ method: "POST", path, query: { client_token }, body: { records } }, Made)
    .catch(async (error: unknown) => {
      if (because(error, "repeated")) {
        // The first try did work. If one more look finds nothing, its rows were deleted, and a new token is right.
        await keep(randomUUID());
        throw notYet("Lark has these rows already.", SETTLE_SECONDS);
      }
      if (isLarks(error) && !because(error, "lost")) await keep(earlier);
      throw error;
    })
    .finally(async () => writer.save({ made_at: await writer.now() }));

  const recordOf = new Map(made.records.map((one) => [fromFields(base, sheet, one.fields)[KEY[sheet]], one.record_id]));
  const placed = batch.map(({ row, cells }): Row => {
    const record = recordOf.get(row.key);
    if (!record) return { ...row, token: randomUUID() };
    // A repeat may be answered with the first try's rows, which hold the cells of that time.
    return earlier ? movedTo(row, record) : { ...row, record, shown: cells, token: null, dirty: false };
  });
  await saveRows(sql, placed);
  if (placed.some(({ token }) => token)) throw notYet("Lark did not confirm every row.", SETTLE_SECONDS);
}

/** Makes at most `room` rows. */
export async function makeRows(writer: Writer, sheet: Sheet, room: number): Promise<void> {
  const place = { base: writer.base.id, sheet };
  for (let left = room; left > 0; ) {
    const next = await rowsToMake(writer.sql, place, Math.min(left, BATCH));
    if (next.length === 0) return;
    const together = next.filter(({ token }) => token === next[0]?.token);
    const drawn = await wanted(writer, sheet, together);
    await dropRows(
      writer.sql,
      place,
      drawn.flatMap(({ row, cells }) => (cells ? [] : row)),
    );
    const batch = drawn.flatMap(({ row, cells }) => (cells ? { row, cells } : []));
    if (batch.length > 0) await create(writer, sheet, batch);
    left -= batch.length;
  }
}
