import type postgres from "postgres";
import type { Json } from "../kernel/records.ts";

/** The pool, or the one connection of a transaction. */
export type Sql = postgres.ReservedSql | postgres.Sql;

/** Rows of the kernel's own types, as one `jsonb` parameter. */
export function json(sql: Sql, value: object | Json): postgres.Parameter {
  return sql.json(value as postgres.JSONValue);
}

export async function databaseNow(sql: Sql): Promise<Date> {
  const [row] = await sql<[{ now: Date }]>`select loopgate_now() as now`;
  return row.now;
}
