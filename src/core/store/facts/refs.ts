import { type Claimed, fingerprintOf } from "../../kernel/evidence.ts";
import { turnRowId } from "../../kernel/lease.ts";
import type { Ref, Subject } from "../../kernel/model.ts";
import { type Load, nothing, together } from "./load.ts";

export function refs(names: readonly string[]): Load {
  if (names.length === 0) return nothing;
  return async ({ sql, goal }) => ({
    refs: await sql<
      Ref[]
    >`select r.* from unnest((select ${names}::text[])) wanted, lateral (select * from ref where goal = ${goal} and id = wanted limit 1) r`,
  });
}

/** Where these subjects' refs are now, and whether they have been at these revisions. */
export function subjects(named: readonly Subject[]): Load {
  if (named.length === 0) return nothing;
  return async ({ sql, goal }) => {
    const rows = await sql<(Ref & { seen: string | null })[]>`
      select r.*,
        (select s.revision from sighting s where s.goal = r.goal and s.ref = r.id and s.revision = named.revision) as seen
      from unnest(${named.map(({ ref }) => ref)}::text[], ${named.map(({ revision }) => revision)}::text[]) named(ref, revision)
      join ref r on r.goal = ${goal} and r.id = named.ref`;
    return {
      refs: rows.map(({ seen: _seen, ...ref }) => ref),
      sightings: rows.flatMap(({ id, seen }) => (seen === null ? [] : { goal, ref: id, revision: seen })),
    };
  };
}

/** What it takes to add this evidence to a todo, which is named directly or by a turn on it. */
export function evidenceFacts(on: { todo?: string; turn?: string }, claimed: readonly Claimed[]): Load {
  if (claimed.length === 0) return nothing;
  const known: Load = async ({ sql }) => {
    const rows = await sql<{ fingerprint: string }[]>`
      select wanted as fingerprint from unnest((select ${claimed.map(fingerprintOf)}::text[])) wanted
      where (
        select true from evidence
        where fingerprint = wanted
          and todo = coalesce(${on.todo ?? null}::text, (select todo from turn where id = ${turnRowId(on.turn ?? "")}))
        limit 1)`;
    return { fingerprints: rows.map(({ fingerprint }) => fingerprint) };
  };
  return together(subjects(claimed.flatMap(({ ref, revision }) => (ref && revision ? { ref, revision } : []))), known);
}
