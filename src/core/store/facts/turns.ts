import { turnRowId } from "../../kernel/lease.ts";
import type { Todo, Turn } from "../../kernel/model.ts";
import { type Load, nothing, requireAll } from "./load.ts";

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

export const latestTurn: Load = async ({ sql, goal, actor }) => {
  if (actor.kind !== "agent") return {};
  const rows = await sql<Turn[]>`
    select * from turn where goal = ${goal} and agent = ${actor.id} order by began_at desc, seq desc limit 1`;
  return { turns: rows, latest: rows[0]?.id };
};
