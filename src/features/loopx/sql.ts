import type { Sql } from "../../core/store/sql.ts";

/** Two imports at once take turns, so the second finds what the first wrote. */
export async function lockImports(sql: Sql): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtext('loopgate:loopx-import'))`;
}

/** Nothing if the id is free. Else the digest of the plan that the goal came from: null if it was not imported. */
export async function earlierImport(sql: Sql, goal: string): Promise<{ digest: string | null } | undefined> {
  const [row] = await sql<{ digest: string | null }[]>`
    select event.data ->> 'digest' as digest
    from goal left join event on event.goal = goal.id and event.seq = 2 and event.type = 'import.loopx'
    where goal.id = ${goal}`;
  return row;
}
