/** A projection has one writer at a time, which holds a lease on its row. No transaction stays open meanwhile. */
import type { Projection, ProjectionState } from "./projections.ts";
import { json, type Sql } from "./sql.ts";

/** A writer's lease is about a process being alive, so it runs on the wall clock, which no test moves. */
export const WRITER_SECONDS = 10;

export interface Writing {
  id: string;
  writer: string;
}

export async function projectionsDue(sql: Sql, kinds: readonly string[]): Promise<string[]> {
  const rows = await sql<{ id: string }[]>`
    select id from projection
    where due_at <= (select loopgate_now()) and kind = any(${kinds}::text[])
      and (writer_until is null or writer_until < clock_timestamp())
    order by priority, due_at limit 500`;
  return rows.map(({ id }) => id);
}

export async function beginWriting(
  sql: Sql,
  { id, writer }: Writing,
  kinds: readonly string[],
): Promise<(Projection & { now: Date }) | undefined> {
  const [row] = await sql<(Projection & { now: Date })[]>`
    update projection
    set writer = ${writer}, writer_until = clock_timestamp() + ${WRITER_SECONDS}::int * interval '1 second', attempts = attempts + 1
    where id = ${id} and kind = any(${kinds}::text[]) and due_at <= loopgate_now()
      and (writer_until is null or writer_until < clock_timestamp())
    returning *, loopgate_now() as now`;
  return row;
}

/** Extends the lease, and stores `state` if given. False if another writer has taken over. */
export async function keepWriting(sql: Sql, { id, writer }: Writing, state?: ProjectionState): Promise<boolean> {
  const { count } = await sql`
    update projection
    set writer_until = clock_timestamp() + ${WRITER_SECONDS}::int * interval '1 second',
      state = coalesce(${state ? json(sql, state) : null}::jsonb, state)
    where id = ${id} and writer = ${writer}`;
  return count > 0;
}

export interface Written {
  /** The version that was drawn, or null if the try did not succeed. */
  version: number | null;
  status: Projection["status"];
  error: string | null;
  attempts: number;
  state: ProjectionState | null;
  /** Applied only if nothing was raised meanwhile, or the raise's own topics could be lost. */
  topics: readonly string[] | null;
  due_at: Date | null;
  rest_seconds: number;
}

/** Lets go, and looks at `wanted` again in the same statement. Returns the milliseconds until it is next due. */
export async function endWriting(sql: Sql, { id, writer }: Writing, written: Written): Promise<number | null> {
  const { version, status, error, attempts, state, topics, due_at, rest_seconds } = written;
  const [row] = await sql<{ delay_ms: number | null }[]>`
    update projection p
    set writer = null, writer_until = null, status = ${status}, error = ${error}, attempts = ${attempts},
      state = coalesce(${state ? json(sql, state) : null}::jsonb, p.state),
      delivered = coalesce(drawn.version, p.delivered),
      delivered_at = case when drawn.version is null then p.delivered_at else drawn.now end,
      topics = case when p.wanted = drawn.version then coalesce(${topics}::text[], p.topics) else p.topics end,
      not_before = drawn.now + drawn.rest,
      due_at = least(${due_at}::timestamptz, case when p.wanted = drawn.version then null else drawn.now + drawn.rest end)
    from (select ${version}::int as version, loopgate_now() as now, ${rest_seconds}::float8 * interval '1 second' as rest) drawn
    where p.id = ${id} and p.writer = ${writer}
    returning (extract(epoch from p.due_at - drawn.now) * 1000)::float8 as delay_ms`;
  return row?.delay_ms ?? null;
}
