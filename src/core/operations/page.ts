import { z } from "zod";
import { Refusal } from "../kernel/refusal.ts";
import type { Slice } from "../store/reads/lists.ts";

const DEFAULT_LIMIT = 50;

export const Limit = z.int().min(1).max(200).nullish();

export const pageFields = {
  limit: Limit.describe("How many to return (default 50, at most 200)"),
  cursor: z.string().trim().max(200).nullish().describe("The next_cursor of the page before"),
};

export const NewestFirst = z.boolean().nullish().describe("Reverses the order");
export const Seq = z
  .int()
  .min(0)
  .max(2 ** 31 - 1);
export const NextCursor = z.string().nullable().describe("Null on the last page");

interface Paging {
  limit?: number | null;
  cursor?: string | null;
}

/** A place in a list that is ordered by a number. */
export const byNumber = z.coerce
  .number()
  .int()
  .min(0)
  .max(2 ** 31 - 1);
export const byName = z.string().regex(/^[a-z0-9_:-]+$/);

/** Reads one row more than it returns, to learn whether there is another page. Cursors are opaque to callers. */
export async function page<Row, Place extends number | string>(
  { limit, cursor }: Paging,
  place: z.ZodType<Place>,
  read: (slice: Slice<Place>) => Promise<Row[]>,
  placeOf: (row: Row) => Place,
): Promise<{ rows: Row[]; next_cursor: string | null }> {
  const size = limit ?? DEFAULT_LIMIT;
  const after = cursor
    ? place.safeParse(/^after:(.+)$/.exec(Buffer.from(cursor, "base64url").toString())?.[1])
    : undefined;
  if (after?.error)
    throw new Refusal("invalid_input", "cursor: is not a next_cursor of this list. Start again without it.");

  const rows = await read({ take: size + 1, after: after?.data });
  const last = rows.length > size ? rows[size - 1] : undefined;
  return {
    rows: rows.slice(0, size),
    next_cursor: last === undefined ? null : Buffer.from(`after:${placeOf(last)}`).toString("base64url"),
  };
}
