import type { Goal } from "../../../core/kernel/model.ts";
import { json, type Sql } from "../../../core/store/sql.ts";
import type { Base } from "./model.ts";

export async function readBase(sql: Sql, id: string): Promise<Base | undefined> {
  const [base] = await sql<Base[]>`select * from kanban_base where id = ${id}`;
  return base;
}

export async function baseOf(sql: Sql, goal: string): Promise<Base | undefined> {
  const [base] = await sql<Base[]>`select b.* from kanban k join kanban_base b on b.id = k.base where k.goal = ${goal}`;
  return base;
}

/** A Base that was made for a goal and shows none: its set-up was cut short, or the goal has left it. */
export async function spareBase(sql: Sql, goal: string): Promise<Base | undefined> {
  const [base] = await sql<Base[]>`
    select * from kanban_base b where made_for = ${goal} and not exists (select from kanban where base = b.id)
    order by made_at desc limit 1`;
  return base;
}

/** The Bases that show a goal which is not closed, those with a fault first. */
export function liveBases(sql: Sql, limit: number): Promise<(Base & { goals: string[] })[]> {
  return sql<(Base & { goals: string[] })[]>`
    select b.*, array_agg(k.goal order by k.goal) as goals
    from kanban_base b join kanban k on k.base = b.id join goal g on g.id = k.goal
    where g.status <> 'closed' group by b.id order by b.fault is null, b.synced_at desc limit ${limit}`;
}

/** Only the Base's writer may call this. */
export async function saveBase(sql: Sql, base: Base): Promise<void> {
  await sql`
    insert into kanban_base select * from jsonb_populate_record(null::kanban_base, ${json(sql, base)})
    on conflict (id) do update set url = excluded.url, layout = excluded.layout, stale = excluded.stale,
      steps = excluded.steps, row_limit = excluded.row_limit, other_rows = excluded.other_rows,
      reconcile_at = excluded.reconcile_at, made_at = excluded.made_at, synced_at = excluded.synced_at,
      sync_calls = excluded.sync_calls, failures = excluded.failures, retry_at = excluded.retry_at, fault = excluded.fault`;
}

export function goalsIn(sql: Sql, base: string): Promise<Goal[]> {
  return sql<Goal[]>`select g.* from kanban k join goal g on g.id = k.goal where k.base = ${base} order by g.id`;
}

export function showGoalIn(sql: Sql, base: string, goal: string) {
  return sql`insert into kanban (goal, base) values (${goal}, ${base})`;
}

/** A goal leaves its Base. Where other goals remain, their next sync deletes its rows; else the Base is left as it is. */
export function leaveBase(sql: Sql, base: string, goal: string) {
  const others = sql`exists (select from kanban where base = ${base} and goal <> ${goal})`;
  return sql`
    with gone as (delete from kanban where goal = ${goal}),
      forgotten as (delete from kanban_row where base = ${base} and not ${others}),
      unread as (delete from kanban_inbox where base = ${base} and not ${others})
    update kanban_row set retired = true, dirty = true where base = ${base} and goal = ${goal} and ${others}`;
}
