import type { Charge, Goal } from "../../kernel/model.ts";
import type { Sql } from "../sql.ts";

/**
 * How the window's total changes from each point in time to the next: a charge enters when its turn begins, and leaves
 * one window later. Step 0 holds all that is in the window at `from`.
 */
export function usageSteps(sql: Sql, { id, quota }: Goal, from: Date, stepSeconds: number) {
  return sql<(Charge & { step: number })[]>`
    select greatest(0, ceil((extract(epoch from began_at - ${from}::timestamptz) + delay) / ${stepSeconds}::numeric))::int as step,
      sum(sign)::float8 as slots, sum(sign * usd)::float8 as usd, sum(sign * tokens)::float8 as tokens
    from turn cross join (values (1, 0), (-1, ${quota.window_seconds}::int)) move (sign, delay)
    where goal = ${id} and began_at > ${from}::timestamptz - ${quota.window_seconds}::int * interval '1 second'
      and began_at + delay * interval '1 second' <= (select loopgate_now())
    group by 1`;
}
