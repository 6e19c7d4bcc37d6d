import type { Sql } from "../../../core/store/sql.ts";
import type { Statement } from "../../../core/store/write.ts";

export function savedLanes(sql: Sql, goal: string): Promise<{ id: string; yaml: string }[]> {
  return sql<{ id: string; yaml: string }[]>`select id, yaml from lane_file where goal = ${goal} order by id`;
}

export function saveLane(sql: Sql, goal: string, id: string, yaml: string): Statement {
  return sql`
    insert into lane_file (goal, id, yaml) values (${goal}, ${id}, ${yaml})
    on conflict (goal, id) do update set yaml = excluded.yaml`;
}

export function deleteLane(sql: Sql, goal: string, id: string): Statement {
  return sql`delete from lane_file where goal = ${goal} and id = ${id}`;
}
