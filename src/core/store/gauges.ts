import type postgres from "postgres";

export interface Gauges {
  open_gates: number;
  oldest_gate_seconds: number;
  live_leases: number;
  pending_deliveries: number;
  failed_deliveries: number;
  delivery_lag_seconds: number;
}

/**
 * The whole deployment at a glance. A delivery that backs off is never long overdue, so a gate's card is late from
 * when the gate opened or ended.
 */
export async function readGauges(sql: postgres.Sql): Promise<Gauges> {
  const [gauges] = await sql<[Gauges]>`
    select gates.*, deliveries.*,
      (select count(*) from todo where holder is not null and lease_expires_at > clock.now) as live_leases,
      (select count(*) from projection where status = 'failed') as failed_deliveries
    from (select loopgate_now() as now) clock,
    lateral (
      select count(*) as open_gates, coalesce(extract(epoch from clock.now - min(asked_at)), 0)::float8 as oldest_gate_seconds
      from gate where goal = any (array(select id from goal)) and status = 'open') gates,
    lateral (
      select count(*) as pending_deliveries,
        greatest(extract(epoch from clock.now - min(least(p.due_at, g.closed_at, case when p.delivered = 0 then g.asked_at end))), 0)::float8
          as delivery_lag_seconds
      from projection p left join gate g on g.id = p.subject
      where p.due_at is not null and p.wanted > p.delivered and p.status <> 'failed') deliveries`;
  return gauges;
}
