import type { Goal } from "../../core/kernel/model.ts";
import type { Sql } from "../../core/store/sql.ts";

export async function readGoal(sql: Sql, id: string): Promise<Goal | undefined> {
  const [goal] = await sql<Goal[]>`select * from goal where id = ${id}`;
  return goal;
}

/** A person's goals that are not closed, the most lately changed first. */
export function liveGoalsOf(sql: Sql, person: string): Promise<Goal[]> {
  return sql<Goal[]>`
    select g.* from member m join goal g on g.id = m.goal
    where m.kind = 'person' and m.id = ${person} and g.status <> 'closed' order by g.updated_at desc limit 500`;
}

export function heldTodos(sql: Sql, goal: string, limit: number) {
  return sql<{ title: string; holder: string; total: number }[]>`
    select title, holder, count(*) over () as total from todo where goal = ${goal} and holder is not null
    order by holder limit ${limit}`;
}

export function blockedTodos(sql: Sql, goal: string, limit: number) {
  return sql<{ id: string; title: string; reason: string | null }[]>`
    select id, title, blocker ->> 'reason' as reason from todo where goal = ${goal} and status = 'blocked'
    order by priority, position limit ${limit}`;
}

export async function lastHandoff(sql: Sql, todo: string): Promise<string | null> {
  const [row] = await sql<
    { summary: string }[]
  >`select summary from handoff where todo = ${todo} order by seq desc limit 1`;
  return row?.summary ?? null;
}

/** The todo that was finished last, with its last handoff. */
export async function lastResult(
  sql: Sql,
  goal: string,
): Promise<{ title: string; handoff: string | null } | undefined> {
  const [todo] = await sql<{ id: string; title: string }[]>`
    select id, title from todo where goal = ${goal} and status = 'done' and closed_at is not null
    order by closed_at desc limit 1`;
  return todo && { title: todo.title, handoff: await lastHandoff(sql, todo.id) };
}

export interface Activity {
  /** Some todo can be taken now. */
  ready: boolean;
  /** When the first todo that waits on the clock can be. */
  due_at: Date | null;
  last_seen_at: Date | null;
}

export async function activityOf(sql: Sql, goal: string, now: Date): Promise<Activity> {
  const [row] = await sql<[Activity]>`
    select
      exists (select from todo where goal = ${goal} and claimable and (not_before is null or not_before <= ${now})) as ready,
      (select min(not_before) from todo where goal = ${goal} and not_before > ${now} and closed_at is null and claimable) as due_at,
      (select max(a.last_seen_at) from member m join agent a on a.id = m.id where m.goal = ${goal} and m.kind = 'agent') as last_seen_at`;
  return row;
}

export async function hasEventAfter(sql: Sql, goal: string, seq: number, types: readonly string[]): Promise<boolean> {
  const { count } =
    await sql`select 1 from event where goal = ${goal} and seq > ${seq} and type = any(${types}::text[]) limit 1`;
  return count > 0;
}

/** The kind of actor that posted the packet at `seq`. */
export async function packetPoster(sql: Sql, goal: string, seq: number): Promise<string | undefined> {
  const [event] = await sql<
    { actor_kind: string }[]
  >`select actor_kind from event where goal = ${goal} and seq = ${seq}`;
  return event?.actor_kind;
}
