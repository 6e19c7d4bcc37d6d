import type { Sql } from "../../../core/store/sql.ts";

const MONTH = "to_char(loopgate_now() at time zone 'UTC', 'YYYY-MM')";

export async function countCalls(sql: Sql, calls: number): Promise<void> {
  await sql`
    insert into lark_usage as usage (month, calls) values (${sql.unsafe(MONTH)}, ${calls})
    on conflict (month) do update set calls = usage.calls + excluded.calls`;
}

export async function callsThisMonth(sql: Sql): Promise<{ used: number; now: Date }> {
  const [row] = await sql<[{ used: number; now: Date }]>`
    select coalesce((select calls from lark_usage where month = ${sql.unsafe(MONTH)}), 0) as used, loopgate_now() as now`;
  return row;
}
