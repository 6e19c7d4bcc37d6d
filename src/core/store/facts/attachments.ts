import type { Attachment } from "../../kernel/model.ts";
import { type Load, nothing, requireAll } from "./load.ts";

export const DETAILS = "a.id, a.name, a.bytes, a.media_type";
/** An upload has no hash until its last byte has come. */
export const IS_WHOLE = "a.sha256 is not null and a.removed_at is null";

/** These files, all of which must be the goal's. */
export function attachments(ids: readonly string[] | null | undefined): Load {
  if (!ids?.length) return nothing;
  return async ({ sql, goal }) => {
    const rows = await sql<Attachment[]>`
      select ${sql.unsafe(DETAILS)} from attachment a
      where id = any(${ids}::text[]) and goal = ${goal} and ${sql.unsafe(IS_WHOLE)}`;
    requireAll("attachment", ids, rows);
    return { attachments: rows };
  };
}
