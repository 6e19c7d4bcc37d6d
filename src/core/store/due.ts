import type { Sql } from "./sql.ts";

/** The goals whose time for one of the jobs has come, longest overdue first. */
export async function goalsDue(sql: Sql, column: "leases_due_at" | "gates_due_at" | "tick_at"): Promise<string[]> {
  const rows = await sql<{ id: string }[]>`
    select id from goal where ${sql(column)} <= (select loopgate_now()) order by ${sql(column)} limit 500`;
  return rows.map(({ id }) => id);
}
