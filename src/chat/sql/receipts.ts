/** Receipts follow the wall clock, as the age of a callback does. They outlast Lark's last retry, 7 hours on. */
import type { Sql } from "../../core/store/sql.ts";

export async function hasReceipt(sql: Sql, id: string): Promise<boolean> {
  const { count } = await sql`select 1 from chat_receipt where id = ${id}`;
  return count > 0;
}

/** Each new receipt clears a few old ones, so the table needs no job. */
export async function keepReceipt(sql: Sql, id: string): Promise<void> {
  await sql`
    with cleared as (
      delete from chat_receipt where id in (
        select id from chat_receipt where at < now() - interval '1 day' limit 10 for update skip locked))
    insert into chat_receipt (id, at) values (${id}, now()) on conflict do nothing`;
}
