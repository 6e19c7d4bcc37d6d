import type { Gate, Status, Todo } from "../../kernel/model.ts";
import type { Sql } from "../sql.ts";

/** The top of each column: open todos in the order in which they will be taken, closed ones newest first. */
export function columnTops(sql: Sql, goal: string, statuses: readonly Status[], limit: number): Promise<Todo[]> {
  const isClosed = (status: Status) => status === "done" || status === "cancelled";
  return sql<Todo[]>`
    select t.* from unnest(${statuses.filter((status) => !isClosed(status))}::text[]) wanted
    cross join lateral (
      select * from todo where goal = ${goal} and status = wanted order by priority, position limit ${limit}) t
    union all
    select t.* from unnest(${statuses.filter(isClosed)}::text[]) wanted
    cross join lateral (
      select * from todo where goal = ${goal} and status = wanted and closed_at is not null order by closed_at desc limit ${limit}) t`;
}

/** What some agent could take now. */
export function readyTodos(sql: Sql, goal: string, limit: number): Promise<Todo[]> {
  return sql<Todo[]>`
    select * from todo where goal = ${goal} and claimable and (not_before is null or not_before <= (select loopgate_now()))
    order by priority, position limit ${limit}`;
}

export async function oldestOpenGates(
  sql: Sql,
  goal: string,
  limit: number,
): Promise<{ gates: Gate[]; total: number }> {
  const gates = await sql<(Gate & { total: number })[]>`
    select *, count(*) over () as total from gate where goal = ${goal} and status = 'open' order by seq limit ${limit}`;
  return { gates, total: gates[0]?.total ?? 0 };
}
