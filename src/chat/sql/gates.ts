import type { Gate } from "../../core/kernel/model.ts";
import { type SeenEvidence, STALE } from "../../core/store/reads/evidence.ts";
import type { Sql } from "../../core/store/sql.ts";

export type GateRow = Gate & { moved_to: string | null };

/** The revision that the subject of the gate `g` is at now, if it has moved since the question. */
const MOVED_TO =
  "(select revision from ref where goal = g.goal and id = g.subject ->> 'ref' and epoch <> g.subject_epoch)";

export async function readGate(sql: Sql, goal: string, id: string): Promise<GateRow | undefined> {
  const [gate] = await sql<
    GateRow[]
  >`select g.*, ${sql.unsafe(MOVED_TO)} as moved_to from gate g where id = ${id} and goal = ${goal}`;
  return gate;
}

export async function todoBehind(sql: Sql, todo: string): Promise<{ title: string; dependents: number } | null> {
  const [row] = await sql<{ title: string; dependents: number }[]>`
    select title, (
      select count(*) from todo
      where cardinality(depends_on) > 0 and depends_on @> array[${todo}::text] and closed_at is null) as dependents
    from todo where id = ${todo}`;
  return row ?? null;
}

/** The latest evidence of the gate's todo or, if it has none, about its subject. */
export async function evidenceFor(sql: Sql, { goal, todo, subject_epoch }: Gate): Promise<SeenEvidence[]> {
  if (!todo && !subject_epoch) return [];
  const about = todo ? sql`todo = ${todo}` : sql`goal = ${goal} and ref is not null and epoch = ${subject_epoch}`;
  return sql<
    SeenEvidence[]
  >`select e.*, ${sql.unsafe(STALE)} as stale from evidence e where ${about} order by seq desc limit 5`;
}

export async function withdrawalOf(
  sql: Sql,
  { goal, id, seq }: Gate,
): Promise<{ by: string; reason: string | null } | null> {
  const [row] = await sql<{ by: string; reason: string | null }[]>`
    select actor as by, data ->> 'reason' as reason from event
    where goal = ${goal} and seq > ${seq} and gate = ${id} and type = 'gate.withdrawn' order by seq desc limit 1`;
  return row ?? null;
}

/** The open gates that a person may answer and has not voted on, the most pressing first. */
export function gatesWaitingFor(sql: Sql, person: string, limit: number): Promise<(GateRow & { total: number })[]> {
  return sql<(GateRow & { total: number })[]>`
    select g.*, ${sql.unsafe(MOVED_TO)} as moved_to, count(*) over () as total
    from member m join goal on goal.id = m.goal join gate g on g.goal = m.goal and g.status = 'open'
    where m.kind = 'person' and m.id = ${person}
      and (m.role = 'owner' or (m.id = any(g.approvers) and m.id = any(goal.approvers)))
      and (g.deadline_at is null or g.deadline_at > (select loopgate_now()))
      and not g.votes @> jsonb_build_array(jsonb_build_object('by', m.id))
    order by g.deadline_at nulls last, g.asked_at limit ${limit}`;
}

export function openGatesOf(sql: Sql, goal: string, limit: number): Promise<(GateRow & { total: number })[]> {
  return sql<(GateRow & { total: number })[]>`
    select g.*, ${sql.unsafe(MOVED_TO)} as moved_to, count(*) over () as total
    from gate g where goal = ${goal} and status = 'open' order by seq limit ${limit}`;
}
