import { MAX_OPEN_TODOS_PER_AGENT } from "../../kernel/add-todos.ts";
import { turnRowId } from "../../kernel/lease.ts";
import type { Todo, Turn } from "../../kernel/model.ts";
import type { Sql } from "../sql.ts";
import type { Statement } from "../write.ts";
import { type Load, nothing, requireAll, type Scope, together } from "./load.ts";

/** These todos, all of which must exist. */
export function todos(ids: readonly string[]): Load {
  if (ids.length === 0) return nothing;
  return async ({ sql, goal }) => {
    const rows = await sql<
      Todo[]
    >`select t.* from unnest((select ${ids}::text[])) wanted, lateral (select * from todo where id = wanted limit 1) t`;
    const ours = rows.filter((todo) => todo.goal === goal);
    requireAll("todo", ids, ours);
    return { todos: ours };
  };
}

export function todosWithKeys(keys: readonly string[]): Load {
  if (keys.length === 0) return nothing;
  return async ({ sql, goal }) => ({
    todos: await sql<Todo[]>`select * from todo where goal = ${goal} and key = any(${keys}::text[])`,
  });
}

/** The todo that this agent holds, and any reply turn, which holds none. */
export function todosHeldBy(agent: string): Load {
  const held: Load = async ({ sql, goal }) => ({
    todos: await sql<Todo[]>`select * from todo where goal = ${goal} and holder = ${agent}`,
  });
  const replying: Load = async (scope) => ({
    turns: (await openReplyTurns(scope)).turns?.filter((turn) => turn.agent === agent),
  });
  return together(held, replying);
}

export const heldTodos: Load = async ({ sql, goal }) => ({
  todos: await sql<Todo[]>`select * from todo where goal = ${goal} and holder is not null`,
});

export const openReplyTurns: Load = async ({ sql, goal }) => ({
  turns: await sql<Turn[]>`select * from turn where goal = ${goal} and expires_at is not null`,
});

/** A rule runs without a pause, so it is given no more todos than this at a time. */
export const BATCH = 50;

/**
 * The first batch of the todos that meet a condition, and the ids of the others.
 * Adding 0 keeps the planner from walking the whole goal for the sake of the order.
 */
function todosWhere(condition: (scope: Scope) => Statement): Load {
  return async (scope) => {
    const { sql } = scope;
    const [first, others] = await Promise.all([
      sql<Todo[]>`select * from todo where ${condition(scope)} order by number + 0 limit ${BATCH}`,
      sql<{ id: string }[]>`select id from todo where ${condition(scope)} order by number + 0 offset ${BATCH}`,
    ]);
    return { todos: first, more_todos: others.map(({ id }) => id) };
  };
}

export const reservedTodos = todosWhere(
  ({ sql, goal }) => sql`goal = ${goal} and reserved_until > (select loopgate_now())`,
);

export const heldScopes: Load = async ({ sql, goal }) => ({
  held: await sql<Pick<Todo, "id" | "paths">[]>`
    select id, paths from todo where goal = ${goal} and holder is not null and cardinality(paths) > 0`,
});

const dependsOn = (sql: Sql, id: string | Statement) =>
  sql`cardinality(depends_on) > 0 and depends_on @> array[${id}::text]`;

export const dependentsOf = (id: string) => todosWhere(({ sql }) => dependsOn(sql, id));

/** Comparing this many todos takes a small part of a call. */
const COMPARED = 4 * BATCH;

/**
 * The batch of its dependents that agents would take first. If there are too many to compare, it chooses among the
 * first that the index finds and those that are near the top of the goal's list.
 */
export function firstDependentsOf(id: string): Load {
  return async ({ sql, goal }) => {
    const rank = sql`id, status, waiting_on, priority, position`;
    const todos = await sql<Todo[]>`
      with found as (select ${rank} from todo where ${dependsOn(sql, id)} limit ${COMPARED}),
      head as (select ${rank} from todo where goal = ${goal} and status = 'todo' order by priority, position limit ${COMPARED})
      select t.* from (
        select id from (
          select * from found
          union select * from head where ${id} = any(waiting_on) and (select count(*) from found) = ${COMPARED}) compared
        order by status <> 'todo', cardinality(waiting_on), priority, position limit ${BATCH}) first,
      lateral (select * from todo where id = first.id limit 1) t`;
    return { todos };
  };
}

/** The ids of the dependents that have not yet heard what became of it. It mirrors `hasHeardOf` in the kernel. */
export async function dependentsBehind(sql: Sql, id: string): Promise<string[]> {
  const rows = await sql<{ id: string }[]>`
    select id from todo, (select stage as theirs from todo where id = ${id}) dependency
    where ${dependsOn(sql, id)}
      and (${id} = any(waiting_on), ${id} = any(cancelled_dependencies)) <> (theirs <> 'done', theirs = 'cancelled')
    order by priority, position`;
  return rows.map((row) => row.id);
}

/** For a todo that is named directly or by a turn on it. Most have no dependents, and then finishing them need not look. */
export function unawaited(on: { todo?: string; turn?: string }): Load {
  return async ({ sql }) => {
    const [row] = await sql<{ unawaited: string }[]>`
      select unawaited from coalesce(${on.todo ?? null}::text, (select todo from turn where id = ${turnRowId(on.turn ?? "")})) unawaited
      where (select true from todo where ${dependsOn(sql, sql`unawaited`)} limit 1) is null`;
    return row ?? {};
  };
}

export function todosWatching(ref: string): Load {
  return todosWhere(
    ({ sql, goal }) => sql`goal = ${goal} and cardinality(watched_refs) > 0 and ${ref} = any(watched_refs)`,
  );
}

export const todosAwaitingAgentReview = todosWhere(
  ({ sql, goal }) => sql`goal = ${goal} and status = 'review' and review_gate is null`,
);

/** Whether `todo` can be reached from the dependencies that it is about to have. */
export function cycleThrough(todo: string, dependencies: readonly string[]): Load {
  return async ({ sql }) => {
    const [row] = await sql<[{ cycle: boolean }]>`
      with recursive reached(id) as (
        select unnest(${dependencies}::text[])
        union
        select unnest(t.depends_on) from reached join todo t using (id)
      )
      select exists (select from reached where id = ${todo}) as cycle`;
    return row;
  };
}

/** Counted only once the goal as a whole is large enough for the limit to be in reach. */
export function ownTodoCount(adding: number): Load {
  return async ({ sql, goal, actor }) => {
    if (actor.kind !== "agent" || adding === 0) return {};
    const [row] = await sql<[{ own_todos: number }]>`
      select count(*) as own_todos from todo
      where goal = ${goal} and added_by = ${actor.id} and closed_at is null
        and (select last_position - (counts->>'done')::int - (counts->>'cancelled')::int from goal where id = ${goal})
          > ${MAX_OPEN_TODOS_PER_AGENT - adding}`;
    return row;
  };
}

/** Those of these todos that an agent with a working token, the capabilities and no hand in them could review. */
export function reviewable(ids: readonly string[]): Load {
  if (ids.length === 0) return nothing;
  return async ({ sql }) => {
    const rows = await sql<{ id: string }[]>`
      select t.id from todo t
      where t.id = any(${ids}::text[]) and exists (
        select from member m join agent a using (id)
        where m.goal = t.goal and m.kind = 'agent' and a.id <> all(t.authors) and t.capabilities <@ a.capabilities
          and not exists (select from todo judged where judged.id = any(t.not_by) and a.id = any(judged.authors))
          and exists (select from credential where holder_kind = 'agent' and holder = a.id and kind = 'token'))`;
    return { reviewable: rows.map(({ id }) => id) };
  };
}

export function turns(ids: readonly string[]): Load {
  if (ids.length === 0) return nothing;
  return async ({ sql, goal }) => {
    const rowIds = ids.map(turnRowId);
    const rows = await sql<
      Turn[]
    >`select t.* from unnest((select ${rowIds}::text[])) wanted, lateral (select * from turn where id = wanted limit 1) t`;
    const ours = rows.filter((turn) => turn.goal === goal);
    requireAll("turn", rowIds, ours);
    return { turns: ours };
  };
}

export function todoOfTurn(id: string): Load {
  return async ({ sql, goal }) => {
    const rows = await sql<Todo[]>`select * from todo where id = (select todo from turn where id = ${turnRowId(id)})`;
    return { todos: rows.filter((todo) => todo.goal === goal) };
  };
}

export function turnOfTodo(id: string): Load {
  return async ({ sql, goal }) => {
    const rows = await sql<Turn[]>`select * from turn where id = (select turn from todo where id = ${id})`;
    return { turns: rows.filter((turn) => turn.goal === goal) };
  };
}

export const latestTurn: Load = async ({ sql, goal, actor }) => {
  if (actor.kind !== "agent") return {};
  const rows = await sql<Turn[]>`
    select * from turn where goal = ${goal} and agent = ${actor.id} order by began_at desc, seq desc limit 1`;
  return { turns: rows, latest: rows[0]?.id };
};
