import type { Sql } from "../sql.ts";

/** How far the history of each of a person's most recently changed goals has come. */
export async function goalVersions(sql: Sql, person: string, limit: number): Promise<Map<string, number>> {
  const rows = await sql<{ id: string; event_seq: number }[]>`
    select g.id, g.event_seq from member m join goal g on g.id = m.goal
    where m.kind = 'person' and m.id = ${person} order by g.updated_at desc limit ${limit}`;
  return new Map(rows.map(({ id, event_seq }) => [id, event_seq]));
}
