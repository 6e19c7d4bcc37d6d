import { hashSecret } from "./credentials.ts";
import type { Sql } from "./sql.ts";

/** Revoking takes the same lock, so it cannot miss a session that a link is just being traded for. */
export async function lockLinkHolder(sql: Sql, link: string): Promise<void> {
  await sql`
    select from person where id = (select holder from credential where hash = ${hashSecret(link)} and kind = 'link')
    for no key update`;
}
