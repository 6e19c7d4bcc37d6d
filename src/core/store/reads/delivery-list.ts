import type { Projection } from "../projections.ts";
import type { Sql } from "../sql.ts";
import type { Slice } from "./lists.ts";

export type DeliveryRow = Pick<
  Projection,
  "kind" | "subject" | "channel" | "status" | "error" | "attempts" | "due_at" | "delivered_at"
> & {
  platform: string;
  question: string | null;
  place: number;
};

/** Failed ones first, then those on their way, then the latest delivered. */
export function listDeliveries(sql: Sql, goal: string, { take, after = 0 }: Slice): Promise<DeliveryRow[]> {
  return sql<DeliveryRow[]>`
    select p.*, (select question from gate where id = p.subject and goal = ${goal}) as question from (
      select kind, subject, platform, channel, status, error, attempts, due_at, delivered_at,
        row_number() over (order by array_position('{failed,pending}', status), delivered_at desc nulls last, id) as place
      from projection where goal = ${goal} and platform is not null
      order by place offset ${after} limit ${take}) p
    order by place`;
}
