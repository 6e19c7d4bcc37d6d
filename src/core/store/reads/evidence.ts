import type { Evidence } from "../../kernel/records.ts";
import type { Sql } from "../sql.ts";

export type SeenEvidence = Evidence & { stale: boolean };

/** Evidence is never rewritten, so whether the row `e` is stale is worked out as it is read. */
export const STALE = `e.epoch <> case when e.ref is null
  then (select epoch from todo where id = e.todo)
  else (select epoch from ref where goal = e.goal and id = e.ref) end`;

/** A todo's evidence, newest first. */
export function evidenceOf(sql: Sql, todo: string, limit: number, beforeSeq = 2 ** 31 - 1): Promise<SeenEvidence[]> {
  return sql<SeenEvidence[]>`
    select e.*, ${sql.unsafe(STALE)} as stale from evidence e
    where todo = ${todo} and seq < ${beforeSeq} order by seq desc limit ${limit}`;
}

/** What is new since the event `since`, and what was fresh then and has gone stale. Each is newest first. */
export async function evidenceChanged(sql: Sql, goal: string, since: number, limit: number) {
  type Row = SeenEvidence & { todo_title: string };
  const [added, wentStale] = await Promise.all([
    sql<Row[]>`
      select e.*, ${sql.unsafe(STALE)} as stale, (select title from todo where id = e.todo) as todo_title
      from evidence e where goal = ${goal} and seq > ${since} order by seq desc limit ${limit}`,
    sql<Row[]>`
      select e.*, true as stale, (select title from todo where id = e.todo) as todo_title
      from (
        select posted_epoch from ref where goal = ${goal} and posted_epoch is not null and epoch > ${since}
        order by epoch desc limit ${limit}
      ) moved
      cross join lateral (
        select * from evidence where goal = ${goal} and ref is not null and epoch = moved.posted_epoch and seq <= ${since}
        order by seq desc limit ${limit}
      ) e
      order by e.seq desc limit ${limit}`,
  ]);
  return { added, wentStale };
}
