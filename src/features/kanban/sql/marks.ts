/** Marking says which rows may differ from Lark. It reads the history since the last mark, never the whole goal. */
import type { Sql } from "../../../core/store/sql.ts";

export async function markChanges(sql: Sql, base: string): Promise<void> {
  await sql`
    with behind as (
      select k.goal, k.marked_seq, g.event_seq from kanban k join goal g on g.id = k.goal
      where k.base = ${base} and k.marked_seq is distinct from g.event_seq),
    news as (
      select e.goal, e.type, e.todo, e.data from behind b
      cross join lateral (select * from event where goal = b.goal and seq > b.marked_seq and seq <= b.event_seq) e),
    changed (sheet, key, goal) as (
      select 'goals', goal, goal from behind
      union select 'tasks', todo, goal from news where todo is not null
      union select 'tasks', r.key, r.goal
        from (select distinct goal, data ->> 'ref' as ref from news where type = 'ref.moved') moved
        join kanban_row r on r.goal = moved.goal and r.ref = moved.ref where r.base = ${base}
      union select 'tasks', t.id, t.goal from (select goal from behind where marked_seq is null) b
        cross join lateral (select id, goal from todo where goal = b.goal and status <> 'cancelled') t),
    marked as (
      insert into kanban_row (base, sheet, key, goal, shown, revisions, dirty, retired)
      select ${base}, sheet, key, goal, '{}', '{}', true, false from changed
      on conflict (base, sheet, key) do update set dirty = true, retired = false)
    update kanban k set marked_seq = b.event_seq from behind b where k.goal = b.goal and k.base = ${base}`;
}

/** The next mark takes every todo, retired ones too. */
export async function markAllNext(sql: Sql, base: string): Promise<void> {
  await sql`update kanban set marked_seq = null where base = ${base}`;
}

export async function anyMarked(sql: Sql, base: string): Promise<boolean> {
  return (await sql`select from kanban_row where base = ${base} and dirty limit 1`).count > 0;
}
