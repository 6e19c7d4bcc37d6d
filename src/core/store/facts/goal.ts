import type { Facts } from "../../kernel/draft.ts";
import { type Actor, type Charge, type Goal, type Member, type Role, turnScopeOf } from "../../kernel/model.ts";
import { Refusal, turnTokenDead } from "../../kernel/refusal.ts";
import { type Load, nothing, requireAll, type Scope } from "./load.ts";
import { noteSize } from "./next-todo.ts";

/** Whether the credential `c` needs no lease, or has its own still: one that was neither ended nor resumed. */
export const LEASE_STANDS = `(c.turn is null or exists (
  select from todo held
  where held.goal = c.goal and held.holder = c.holder and held.turn = c.turn and held.fence = c.fence
    and held.lease_expires_at > loopgate_now())
  or exists (select from turn reply where reply.id = c.turn and reply.expires_at > loopgate_now()))`;

/** An agent's visit is noted at most once a minute. */
export const unseenSince = (lastSeen: string) => `coalesce(${lastSeen} < loopgate_now() - interval '1 minute', true)`;

interface Row extends Goal {
  now: Date;
  revoked: boolean;
  unseen: boolean;
  role: Role | null;
  share: Facts["share"];
  capabilities: string[] | null;
  aged_slots: number;
  aged_usd: number;
  aged_tokens: number;
}

export function tokenRevoked(actor: Actor): Refusal {
  return turnScopeOf(actor)
    ? turnTokenDead()
    : new Refusal("unauthenticated", "This token has been revoked. Ask for a new one.");
}

/** Takes the goal's lock. The clock and the facts are read afterwards, by statements with a newer snapshot. */
export function lockGoal({ sql, goal }: Scope) {
  return sql`select from goal where id = ${goal} for no key update`;
}

/**
 * The goal's row, the caller's place in it, and the time, which never goes back within a goal.
 * The usage of an agent that has a quota of its own is summed afresh, over one window.
 */
export async function goalFacts(
  scope: Scope,
  credential: string | null,
): Promise<(Omit<Facts, "role"> & { role: Role | null }) | null> {
  const { sql, goal: id, actor } = scope;
  const inTurn = turnScopeOf(actor);
  const [row] = await sql<Row[]>`
    select g.*, clock.now, m.role, a.capabilities, aged.*,
      case when jsonb_typeof(m.quota) = 'object' then (
        select json_build_object('limits', m.quota, 'used', json_build_object(
          'slots', count(*), 'usd', coalesce(sum(usd), 0), 'tokens', coalesce(sum(tokens), 0)))
        from turn t
        where t.goal = g.id and t.agent = m.id
          and t.charged_at > clock.now - (g.quota->>'window_seconds')::int * interval '1 second') end as share,
      a.id is not null and ${credential}::text is not null and ${sql.unsafe(unseenSince("a.last_seen_at"))} as unseen,
      ${credential}::text is not null and not exists (
        select from credential c where hash = ${credential} and ${sql.unsafe(inTurn ? LEASE_STANDS : "true")}) as revoked
    from goal g
    cross join lateral (select greatest(loopgate_now(), g.updated_at) as now) clock
    left join member m on m.goal = g.id and m.kind = ${actor.kind} and m.id = ${actor.id}
    left join agent a on m.kind = 'agent' and a.id = m.id
    cross join lateral (
      select count(*) as aged_slots, coalesce(sum(usd), 0)::float8 as aged_usd, coalesce(sum(tokens), 0)::float8 as aged_tokens
      from turn t
      where t.goal = g.id and t.charged_at > g.window_from
        and t.charged_at <= clock.now - (g.quota->>'window_seconds')::int * interval '1 second'
    ) aged
    where g.id = ${id}`;
  if (!row || (inTurn && inTurn.goal !== id)) return null;
  // A call that waits may outlive its token.
  if (row.revoked) throw tokenRevoked(actor);

  const { now, revoked: _revoked, unseen, role, share, capabilities, aged_slots, aged_usd, aged_tokens, ...goal } = row;
  noteSize(goal);
  return {
    now,
    actor,
    role: actor.kind === "admin" || actor.kind === "service" ? "owner" : role,
    goal,
    aged: { slots: aged_slots, usd: aged_usd, tokens: aged_tokens },
    capabilities: capabilities ?? [],
    share,
    unseen,
  };
}

export function usageWithin(seconds: number): Load {
  return async ({ sql, goal }) => {
    const [{ from, ...used }] = await sql<[Charge & { from: Date }]>`
      select w."from", used.* from (select loopgate_now() - ${seconds}::int * interval '1 second' as "from") w
      cross join lateral (
        select count(*) as slots, coalesce(sum(usd), 0)::float8 as usd, coalesce(sum(tokens), 0)::float8 as tokens
        from turn where goal = ${goal} and charged_at > w."from"
      ) used`;
    return { recount: { used, from } };
  };
}

export const personMembers: Load = async ({ sql, goal }) => ({
  members: await sql<Member[]>`select * from member where goal = ${goal} and kind = 'person'`,
});

export const agentsWithTokens: Load = async ({ sql, goal }) => ({
  agents: await sql<{ id: string; capabilities: string[] }[]>`
    select a.id, a.capabilities from member m join agent a using (id)
    where m.goal = ${goal} and m.kind = 'agent'
      and exists (select from credential where holder_kind = 'agent' and holder = a.id and kind = 'token')`,
});

/** Someone's place in the goal. With `required`, having none is the same as not existing. */
export function member(kind: Member["kind"], id: string, required = false): Load {
  return async ({ sql, goal }) => {
    const members = await sql<Member[]>`select * from member where goal = ${goal} and kind = ${kind} and id = ${id}`;
    if (required) requireAll(kind, [id], members);
    return { members };
  };
}

/** Checks that these people or agents exist. */
export function existing(kind: Member["kind"], ids: readonly string[]): Load {
  if (ids.length === 0) return nothing;
  return async ({ sql }) => {
    requireAll(kind, ids, await sql<{ id: string }[]>`select id from ${sql(kind)} where id = any(${ids}::text[])`);
    return {};
  };
}

export const pauseFacts: Load = async ({ sql, goal }) => {
  const [pause] = await sql<{ gate: string | null }[]>`
    select gate from event where goal = ${goal} and type = 'goal.paused' order by seq desc limit 1`;
  return { paused_by_gate: Boolean(pause?.gate) };
};
