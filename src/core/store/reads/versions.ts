import type { Sql } from "../sql.ts";

/** How far the history, and the running turns, of each of a person's most recently changed goals have come. */
export async function goalVersions(sql: Sql, person: string, limit: number): Promise<Map<string, number>> {
  const rows = await sql<{ id: string; version: number }[]>`
    select g.id, g.event_seq::int8 + g.activity_seq as version from member m join goal g on g.id = m.goal
    where m.kind = 'person' and m.id = ${person} order by g.updated_at desc limit ${limit}`;
  return new Map(rows.map(({ id, version }) => [id, version]));
}
