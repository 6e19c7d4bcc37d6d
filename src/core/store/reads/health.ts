import type { Goal } from "../../kernel/model.ts";
import type { Sql } from "../sql.ts";

export interface Vitals {
  open_gates: number;
  oldest_gate_at: Date | null;
  agents: number;
  /** The todo with the longest run of turns without progress, if that run has reached a repair. */
  spinning: { id: string; title: string; stalls: number } | null;
}

export async function vitalsOf(sql: Sql, { id, repair_after_turns }: Goal): Promise<Vitals> {
  const [vitals] = await sql<[Vitals]>`
    select count(*) as open_gates, min(asked_at) as oldest_gate_at,
      (select count(*) from member where goal = ${id} and kind = 'agent') as agents,
      (select row_to_json(worst) from (
        select id, title, stalls from (
          select * from todo where goal = ${id} and holder is not null
          union all select * from todo where goal = ${id} and claimable and last_agent is not null
          union all select * from todo where goal = ${id} and status = 'user_gate') tried
        where every_seconds is null and stalls >= ${repair_after_turns} order by stalls desc, position limit 1) worst) as spinning
    from gate where goal = ${id} and status = 'open'`;
  return vitals;
}
