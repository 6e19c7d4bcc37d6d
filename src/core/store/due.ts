import { KEEP_REPLIES_HOURS } from "./replies.ts";
import type { Sql } from "./sql.ts";

/** The goals whose time for one of the jobs has come, longest overdue first. */
export async function goalsDue(sql: Sql, column: "leases_due_at" | "gates_due_at" | "tick_at"): Promise<string[]> {
  const rows = await sql<{ id: string }[]>`
    select id from goal where ${sql(column)} <= (select loopgate_now()) order by ${sql(column)} limit 500`;
  return rows.map(({ id }) => id);
}

/** Renewals are not news: a goal in which turns run always has a recent one. */
export async function goalsWithNews(sql: Sql, goals: readonly string[], withinSeconds: number): Promise<string[]> {
  const rows = await sql<{ id: string }[]>`
    select id from goal g, (select loopgate_now() - ${withinSeconds}::int * interval '1 second' as since) lately
    where id = any(${goals}::text[]) and updated_at > since and (
      select at > since from event where goal = g.id and (type <> 'lease.renewed' or at <= since) order by seq desc limit 1)`;
  return rows.map(({ id }) => id);
}

/** An hour's grace, so that old replies go in a batch now and then, and not one by one. */
export async function hasExpiredRows(sql: Sql): Promise<boolean> {
  const [row] = await sql<[{ found: boolean }]>`
    select coalesce((select min(at) from reply) < clock.now - ${KEEP_REPLIES_HOURS + 1}::int * interval '1 hour', false)
      or coalesce((select min(expires_at) from credential) < clock.now - interval '1 hour', false) as found
    from (select loopgate_now() as now) clock`;
  return row.found;
}

export async function deleteExpiredRows(sql: Sql): Promise<void> {
  await sql`delete from credential where expires_at < (select loopgate_now())`;
  await sql`
    delete from reply where (caller, key) in (
      select caller, key from reply
      where at < (select loopgate_now()) - ${KEEP_REPLIES_HOURS}::int * interval '1 hour' order by at limit 10000)`;
}
