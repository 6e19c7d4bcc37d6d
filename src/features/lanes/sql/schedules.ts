import type { Sql } from "../../../core/store/sql.ts";
import { insertRows, type Statement } from "../../../core/store/write.ts";
import type { Schedule } from "../run/model.ts";

export function insertSchedule(sql: Sql, schedule: Schedule): Statement {
  return insertRows(sql, "lane_schedule", [schedule]);
}

export function schedulesOf(sql: Sql, goal: string): Promise<Schedule[]> {
  return sql<Schedule[]>`select * from lane_schedule where goal = ${goal} order by id`;
}

export async function findSchedule(sql: Sql, id: string): Promise<Schedule | undefined> {
  return (await sql<Schedule[]>`select * from lane_schedule where id = ${id}`)[0];
}

export async function schedulesDue(sql: Sql): Promise<string[]> {
  const rows = await sql<{ id: string }[]>`
    select id from lane_schedule where next_at <= (select loopgate_now()) order by next_at limit 500`;
  return rows.map(({ id }) => id);
}

export function setNextTick(sql: Sql, id: string, at: Date): Statement {
  return sql`update lane_schedule set next_at = ${at} where id = ${id}`;
}

/** One of a goal's schedules, or without an id all of them. */
export function deleteSchedules(sql: Sql, goal: string, id: string | null = null): Statement {
  return sql`delete from lane_schedule where goal = ${goal} and id = coalesce(${id}::text, id)`;
}
