import type { Sql } from "./sql.ts";
import type { Statement } from "./write.ts";

/** Moves the todo at one place in the list to another. Only those in between shift. */
export function movePosition(sql: Sql, goal: string, from: number, to: number): Statement {
  return sql`
    update todo set position = case when position = ${from} then ${to}::int else position + ${Math.sign(from - to)}::int end
    where goal = ${goal} and position between ${Math.min(from, to)} and ${Math.max(from, to)}`;
}
