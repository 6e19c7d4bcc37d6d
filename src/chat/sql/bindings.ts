import type { Binding } from "../../core/store/generated/client.ts";
import type { Sql } from "../../core/store/sql.ts";

export type { Binding };
export type Place = Pick<Binding, "platform" | "channel">;

export function bindingsOf(sql: Sql, goal: string): Promise<Binding[]> {
  return sql<Binding[]>`select * from binding where goal = ${goal} order by platform, channel`;
}

export async function goalsBoundTo(sql: Sql, { platform, channel }: Place): Promise<string[]> {
  const rows = await sql<{ goal: string }[]>`
    select b.goal from binding b join goal g on g.id = b.goal
    where platform = ${platform} and channel = ${channel} and g.status <> 'closed' order by b.goal limit 200`;
  return rows.map(({ goal }) => goal);
}

export async function isBound(sql: Sql, goal: string, { platform, channel }: Place): Promise<boolean> {
  const { count } =
    await sql`select 1 from binding where goal = ${goal} and platform = ${platform} and channel = ${channel}`;
  return count > 0;
}

/** The channels of every goal that is not closed. */
export function boundChannels(sql: Sql, limit: number): Promise<(Place & { goals: string[] })[]> {
  return sql<(Place & { goals: string[] })[]>`
    select platform, channel, array_agg(b.goal order by b.goal) as goals from binding b join goal g on g.id = b.goal
    where g.status <> 'closed' group by platform, channel order by max(b.created_at) desc limit ${limit}`;
}

export function insertBinding(sql: Sql, { goal, platform, channel, bound_by, created_at }: Binding) {
  return sql`
    insert into binding (goal, platform, channel, bound_by, created_at)
    values (${goal}, ${platform}, ${channel}, ${bound_by}, ${created_at})`;
}

export function deleteBinding(sql: Sql, { goal, platform, channel }: Binding) {
  return sql`delete from binding where goal = ${goal} and platform = ${platform} and channel = ${channel}`;
}
