import type { Gate } from "../../kernel/model.ts";
import { type Load, nothing, requireAll } from "./load.ts";

export function gates(ids: readonly string[]): Load {
  if (ids.length === 0) return nothing;
  return async ({ sql, goal }) => {
    const rows = await sql<
      Gate[]
    >`select g.* from unnest((select ${ids}::text[])) wanted, lateral (select * from gate where id = wanted limit 1) g`;
    const ours = rows.filter((gate) => gate.goal === goal);
    requireAll("gate", ids, ours);
    return { gates: ours };
  };
}

export const openGates: Load = async ({ sql, goal }) => ({
  gates: await sql<Gate[]>`select * from gate where goal = ${goal} and status = 'open' order by seq`,
});

export const gatesWithDeadlines: Load = async ({ sql, goal }) => ({
  gates: await sql<Gate[]>`select * from gate where goal = ${goal} and status = 'open' and deadline_at is not null`,
});

/** A question is never asked again while it stands, so only its latest gate can still stand. */
export function latestGateLike(fingerprint: string): Load {
  return async ({ sql, goal }) => ({
    gates: await sql<Gate[]>`
      select * from gate where goal = ${goal} and fingerprint = ${fingerprint} order by seq desc limit 1`,
  });
}

export const ownGateCount: Load = async ({ sql, goal, actor }) => {
  if (actor.kind !== "agent") return {};
  const [row] = await sql<[{ own_gates: number }]>`
    select count(*) as own_gates from gate
    where goal = ${goal} and status = 'open' and asked_by_kind = 'agent' and asked_by = ${actor.id}`;
  return row;
};
