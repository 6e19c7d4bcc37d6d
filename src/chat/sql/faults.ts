/** A fault stands while it has a `probe_at`. Its row outlives that, so that one which comes back is probed less often. */
import type { Sql } from "../../core/store/sql.ts";
import type { Place } from "./bindings.ts";

/** In place of a channel: the fault is the whole platform's. */
export const EVERY_CHANNEL = "";

export interface Fault extends Place {
  error: string;
}

const NEXT_PROBE = "loopgate_now() + least(interval '1 minute' * 2 ^ least(fault.probes, 10), interval '6 hours')";

export async function faultAt(sql: Sql, { platform, channel }: Place): Promise<Fault | undefined> {
  const [fault] = await sql<Fault[]>`
    select platform, channel, error from chat_fault
    where platform = ${platform} and channel in (${channel}, ${EVERY_CHANNEL}) and probe_at is not null order by channel limit 1`;
  return fault;
}

/** The faults that hold some message back, with the goals of those messages. */
export function standingFaults(sql: Sql, limit: number): Promise<(Place & { goals: string[] })[]> {
  return sql<(Place & { goals: string[] })[]>`
    select platform, channel, array_agg(distinct goal) as goals from chat_fault join projection using (platform, channel)
    where probe_at is not null and cardinality(topics) > 0 and status = 'failed' and kind like 'chat.%'
    group by platform, channel order by platform, channel limit ${limit}`;
}

export async function recordFault(sql: Sql, { platform, channel, error }: Fault): Promise<void> {
  await sql`
    insert into chat_fault as fault (platform, channel, error, probe_at, probes)
    values (${platform}, ${channel}, ${error}, loopgate_now() + interval '1 minute', 1)
    on conflict (platform, channel) do update
      set error = excluded.error, probe_at = coalesce(fault.probe_at, ${sql.unsafe(NEXT_PROBE)})`;
}

/** A fault is worth a call only while some message waits on it. */
export function faultsToProbe(sql: Sql): Promise<Place[]> {
  return sql<Place[]>`
    select platform, channel from chat_fault fault
    where probe_at <= (select loopgate_now()) and exists (
      select from projection
      where cardinality(topics) > 0 and status = 'failed' and kind like 'chat.%' and platform = fault.platform
        and fault.channel in (channel, ${EVERY_CHANNEL}))
    order by probe_at limit 50`;
}

/** Sets the next probe's time, and says whether this caller is the one to make the present probe. */
export async function takeProbe(sql: Sql, { platform, channel }: Place): Promise<boolean> {
  const { count } = await sql`
    update chat_fault fault set probe_at = ${sql.unsafe(NEXT_PROBE)}, probes = probes + 1
    where platform = ${platform} and channel = ${channel} and probe_at <= loopgate_now()`;
  return count > 0;
}

/** Ends the faults of a place, and makes every message that waited on them due. With `proven`, it forgets them too. */
export async function liftFault(sql: Sql, { platform, channel }: Place, proven = false): Promise<void> {
  await sql`
    with lifted as (
      update chat_fault set probe_at = null, probes = case when ${proven}::bool then 0 else probes end
      where platform = ${platform} and channel = ${channel} and (probe_at is not null or (${proven}::bool and probes > 0))
      returning channel)
    update projection set due_at = loopgate_now(), not_before = null
    where id in (
      select id from projection
      where exists (select from lifted) and cardinality(topics) > 0 and status = 'failed' and kind like 'chat.%'
        and platform = ${platform} and ${channel} in (channel, ${EVERY_CHANNEL})
      for update skip locked)`;
}
