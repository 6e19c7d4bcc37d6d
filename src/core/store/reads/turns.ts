import type { Turn } from "../../kernel/model.ts";
import type { Sql } from "../sql.ts";

export type RunningTurn = Turn & { title: string };

/** The open turns, each with its todo's title, in the order of their agents. */
export function runningTurns(sql: Sql, goal: string, limit: number): Promise<RunningTurn[]> {
  return sql<RunningTurn[]>`
    select turn.*, todo.title from todo join turn on turn.id = todo.turn
    where todo.goal = ${goal} and todo.holder is not null order by todo.holder limit ${limit}`;
}

export type ProviderOutage = Pick<Turn, "agent" | "detail">;

/** The goal's agents whose latest turn ended because their model's provider could not be used. */
export function providerOutages(sql: Sql, goal: string, limit: number): Promise<ProviderOutage[]> {
  return sql<ProviderOutage[]>`
    select m.id as agent, latest.detail from member m
    cross join lateral (
      select reason, detail from turn where goal = m.goal and agent = m.id order by began_at desc, seq desc limit 1) latest
    where m.goal = ${goal} and m.kind = 'agent' and latest.reason = 'provider' order by m.id limit ${limit}`;
}
