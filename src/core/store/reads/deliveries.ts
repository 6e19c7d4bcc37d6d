import type { Projection } from "../projections.ts";
import type { Sql } from "../sql.ts";

/** The kind of the projections that are a gate's cards. Their subject is the gate's id. */
export const GATE_CARD = "chat.gate";

export interface Delivery extends Pick<Projection, "status" | "error"> {
  platform: string;
  channel: string;
}

/** The goal's channels. One has failed if a message that is still wanted there has. */
export function channelsOf(sql: Sql, goal: string): Promise<Delivery[]> {
  return sql<Delivery[]>`
    select b.platform, b.channel, coalesce(p.status, 'delivered') as status, p.error from binding b
    left join lateral (
      select status, error from projection
      where goal = b.goal and cardinality(topics) > 0 and platform = b.platform and channel = b.channel and status <> 'delivered'
      order by status limit 1
    ) p on true
    where b.goal = ${goal} order by b.platform, b.channel`;
}
