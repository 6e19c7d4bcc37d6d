import type { Gate } from "../../kernel/model.ts";
import type { Sql } from "../sql.ts";
import { type Delivery, GATE_CARD } from "./deliveries.ts";

interface Details {
  id: string;
  subject_stale: boolean;
  deliveries: Delivery[];
}

/** What a gate's own row does not say: whether its subject has moved, and where its cards are, channels first. */
export async function gateDetails(sql: Sql, ids: readonly string[]): Promise<Map<string, Details>> {
  if (ids.length === 0) return new Map();
  const rows = await sql<Details[]>`
    select g.id,
      coalesce(g.subject_epoch <> (select epoch from ref where goal = g.goal and id = g.subject->>'ref'), false) as subject_stale,
      (select coalesce(json_agg(d), '[]') from (
        select platform, channel, status, error from projection
        where goal = g.goal and kind = ${GATE_CARD} and subject = g.id and platform is not null
        order by state ->> 'person' is not null, platform, channel) d) as deliveries
    from unnest(${ids}::text[]) wanted join gate g on g.id = wanted`;
  return new Map(rows.map((row) => [row.id, row]));
}

/** Newest first. The conditions are those of the index `gate_unused_grant`. */
export function gatesWithUnusedGrants(sql: Sql, goal: string, action: string | null, limit: number): Promise<Gate[]> {
  return sql<Gate[]>`
    select * from gate
    where goal = ${goal} and answer ->> 'effect' = 'approve' and subject is not null and command is null
      and grant_used_at is null and grant_revoked_at is null ${action === null ? sql`` : sql`and action = ${action}`}
    order by seq desc limit ${limit}`;
}
