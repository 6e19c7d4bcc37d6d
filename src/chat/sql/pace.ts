/** Each call moves a limit's `free_at` on by its cost, and may go while that is less than a burst ahead of now. */
import type { Sql } from "../../core/store/sql.ts";

export interface Pace {
  platform: string;
  key: string;
  everyMs: number;
  burst: number;
}

/** Takes a turn and returns 0, or returns the milliseconds until there is one. */
export async function takeTurn(sql: Sql, { platform, key, everyMs, burst }: Pace): Promise<number> {
  const aheadMs = everyMs * (burst - 1);
  const { count } = await sql`
    insert into chat_pace as pace (platform, key, free_at)
    values (${platform}, ${key}, loopgate_now() + ${everyMs}::float8 * interval '1 ms')
    on conflict (platform, key) do update
      set free_at = greatest(pace.free_at, loopgate_now()) + ${everyMs}::float8 * interval '1 ms'
      where pace.free_at <= loopgate_now() + ${aheadMs}::float8 * interval '1 ms'`;
  return count > 0 ? 0 : Math.max(1, (await ahead(sql, platform, key)) - aheadMs);
}

/** The platform has said to wait: no process calls that method, for any channel, until then. */
export async function hold(sql: Sql, platform: string, method: string, seconds: number): Promise<void> {
  await sql`
    insert into chat_pace as pace (platform, key, free_at)
    values (${platform}, ${`hold ${method}`}, loopgate_now() + ${seconds}::float8 * interval '1 second')
    on conflict (platform, key) do update set free_at = greatest(pace.free_at, excluded.free_at)`;
}

/** The milliseconds that a key is still ahead of now. */
async function ahead(sql: Sql, platform: string, key: string): Promise<number> {
  const [row] = await sql<{ ms: number }[]>`
    select (extract(epoch from free_at - loopgate_now()) * 1000)::float8 as ms
    from chat_pace where platform = ${platform} and key = ${key}`;
  return Math.max(0, row?.ms ?? 0);
}

export const heldFor = (sql: Sql, platform: string, method: string) => ahead(sql, platform, `hold ${method}`);
