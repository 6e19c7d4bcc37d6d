/** A writer's lease is about a process being alive, so it runs on the wall clock. */
import type { Sql } from "../../../core/store/sql.ts";

export interface Lease {
  id: string;
  writer: string;
  seconds: number;
}

export async function takeLease(sql: Sql, { id, writer, seconds }: Lease): Promise<boolean> {
  const { count } = await sql`
    insert into kanban_writer as held (id, writer, until)
    values (${id}, ${writer}, clock_timestamp() + ${seconds}::int * interval '1 second')
    on conflict (id) do update set writer = excluded.writer, until = excluded.until where held.until < clock_timestamp()`;
  return count > 0;
}

/** False once another writer has had the lease, even if it has let go again. */
export async function renewLease(sql: Sql, { id, writer, seconds }: Lease): Promise<boolean> {
  const { count } = await sql`
    update kanban_writer set until = clock_timestamp() + ${seconds}::int * interval '1 second'
    where id = ${id} and writer = ${writer}`;
  return count > 0;
}

export async function releaseLease(sql: Sql, { id, writer }: Lease): Promise<void> {
  await sql`delete from kanban_writer where id = ${id} and writer = ${writer}`;
}
