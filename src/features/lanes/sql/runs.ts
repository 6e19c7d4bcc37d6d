import { STALE } from "../../../core/store/reads/evidence.ts";
import type { Slice } from "../../../core/store/reads/lists.ts";
import { json, type Sql } from "../../../core/store/sql.ts";
import { insertRows, type Statement } from "../../../core/store/write.ts";
import type { Run, Step } from "../run/model.ts";

export function insertRuns(sql: Sql, runs: readonly Run[]): Statement {
  return insertRows(sql, "lane_run", runs);
}

export function updateRun(sql: Sql, { id, status, state, refs, ended_at }: Run): Statement {
  return sql`
    update lane_run set status = ${status}, state = ${json(sql, state)}, refs = ${refs}::text[], ended_at = ${ended_at}
    where id = ${id}`;
}

export async function findRun(sql: Sql, goal: string, id: string): Promise<Run | undefined> {
  const [run] = await sql<Run[]>`select * from lane_run where id = ${id}`;
  return run?.goal === goal ? run : undefined;
}

/** The run whose todo this agent holds. */
export async function runHeldBy(sql: Sql, goal: string, agent: string): Promise<Run | undefined> {
  const [run] = await sql<Run[]>`
    select r.* from todo t join lane_run r on r.id = t.origin->>'id'
    where t.goal = ${goal} and t.holder = ${agent} and t.origin->>'kind' in ('lane', 'schedule')
      and r.state->'visit'->'open' @> to_jsonb(t.id)`;
  return run;
}

export async function runIdsKeeping(sql: Sql, goal: string, ref: string): Promise<string[]> {
  const rows = await sql<{ id: string }[]>`
    select id from lane_run where goal = ${goal} and ended_at is null and ${ref} = any(refs) order by seq`;
  return rows.map(({ id }) => id);
}

/** Those of these keys that some run has; with `running`, some run that has not ended. */
export async function takenKeys(sql: Sql, goal: string, keys: readonly string[], running = false): Promise<string[]> {
  const rows = await sql<{ key: string }[]>`
    select wanted as key from unnest(${keys}::text[]) wanted
    where (select not ${running} or ended_at is null from lane_run where goal = ${goal} and key = wanted order by seq desc limit 1)`;
  return rows.map(({ key }) => key);
}

export async function countRunning(sql: Sql, goal: string): Promise<number> {
  const [row] = await sql<[{ count: number }]>`select count(*) from lane_run where goal = ${goal} and ended_at is null`;
  return row.count;
}

export function stopAllRuns(sql: Sql, goal: string, at: Date): Statement {
  return sql`
    update lane_run set status = 'stopped', ended_at = ${at}, refs = '{}', state = state || '{"visit": null}'
    where goal = ${goal} and ended_at is null`;
}

/** Newest first. */
export function listRuns(sql: Sql, goal: string, { take, after = 2 ** 31 - 1 }: Slice): Promise<Run[]> {
  return sql<Run[]>`select * from lane_run where goal = ${goal} and seq < ${after} order by seq desc limit ${take}`;
}

/** The latest evidence of each kind: fresh failures first, then these kinds, then the newest. */
export function tellingEvidence(
  sql: Sql,
  todo: string,
  kinds: readonly string[],
  limit: number,
): Promise<Step["evidence"]> {
  return sql<Step["evidence"]>`
    select kind, summary, url, passed
    from (select distinct on (kind) * from evidence where todo = ${todo} order by kind, seq desc) e
    order by not passed and not (${sql.unsafe(STALE)}) desc, kind = any(${kinds}::text[]) desc, seq desc limit ${limit}`;
}
