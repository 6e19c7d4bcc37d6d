import type { Sql } from "../../../core/store/sql.ts";

/** How many rows of the tasks table Lark has, and how many more wait for a place. */
export async function countRows(sql: Sql, base: string): Promise<{ placed: number; waiting: number }> {
  const [row] = await sql<[{ placed: number; waiting: number }]>`
    select count(record) as placed, count(*) - count(record) as waiting
    from kanban_row where base = ${base} and sheet = 'tasks' and not retired`;
  return row;
}

export async function retireOldestDone(sql: Sql, base: string, count: number): Promise<void> {
  await sql`
    update kanban_row set retired = true, dirty = true where base = ${base} and sheet = 'tasks' and key in (
      select r.key from kanban_row r join todo t on t.id = r.key
      where r.base = ${base} and r.sheet = 'tasks' and not r.retired and t.status = 'done'
      order by t.closed_at, t.position limit ${count})`;
}
