import { MAX_PASSED_OVER } from "../../kernel/decision.ts";
import type { Idle } from "../../kernel/draft.ts";
import type { Todo } from "../../kernel/model.ts";
import type { Load } from "./load.ts";

/** Whether the agent `me` could claim the todo `t`, quota aside. It mirrors `requireClaimable` in the kernel. */
const ABLE = `
  t.goal = me.goal and t.claimable
  and (t.not_before is null or t.not_before <= me.now)
  and t.capabilities <@ me.capabilities
  and (t.reserved_until is null or t.reserved_until <= me.now or (
    coalesce(t.reserved_agent = me.id, true)
    and (t.reserved_capability is null or t.reserved_capability = any(me.capabilities))))
  and (t.stage <> 'review' or me.id <> all(t.authors))
  and (cardinality(t.not_by) = 0 or not exists (
    select from todo judged where judged.id = any(t.not_by) and me.id = any(judged.authors)))
  and (cardinality(t.paths) = 0 or not exists (
    select from todo held, unnest(held.paths) theirs, unnest(t.paths) ours
    where held.goal = me.goal and held.holder is not null and (starts_with(ours, theirs) or starts_with(theirs, ours))))`;

/**
 * Two index probes, the first in the list and the last that it worked on, however many todos there are.
 * The planner cannot see the parameters through `me`, so it plans once and not on every call.
 */
const NEXT = `
  select t.* from (select id, capabilities, $1::text as goal, loopgate_now() as now from agent where id = $2) me
  cross join lateral (
    (select id, priority, 0 as rank from todo t where ${ABLE} and t.last_agent = me.id order by priority, last_turn_seq desc limit 1)
    union all
    (select id, priority, 1 from todo t where ${ABLE} order by priority, position limit 1)
    order by priority, rank limit 1
  ) best
  join todo t on t.id = best.id`;

/** The first todo that the calling agent could claim: by priority, then one that it worked on last, then list order. */
export const nextTodo: Load = async ({ sql, goal, actor }) => {
  const todos = await sql.unsafe<Todo[]>(NEXT, [goal, actor.id], { prepare: true });
  return { todos, next: todos[0]?.id };
};

/** One index probe for each priority. */
const PASSED_OVER = `
  select t.* from (
    select id, capabilities, $1::text as goal, loopgate_now() as now,
      (select own_turns from goal where id = $1) - ${MAX_PASSED_OVER} as since
    from agent where id = $2) me
  cross join unnest('{P0,P1,P2,P3}'::text[]) level
  cross join lateral (
    select * from todo t where ${ABLE} and t.priority = level and t.waiting_since <= me.since
    order by waiting_since, position limit 1
  ) t
  where me.since >= 0 order by t.priority limit 1`;

/** Of the people's todos that have waited too long, the first that the calling agent could claim: by priority, then by wait. */
export const passedOverTodo: Load = async ({ sql, goal, actor }) => {
  const todos = await sql.unsafe<Todo[]>(PASSED_OVER, [goal, actor.id], { prepare: true });
  return { todos, passed_over: todos[0]?.id };
};

/** The first todo that is due and needs no capability that the goal's agents lack. */
export const firstReadyTodo: Load = async ({ sql, goal }) => {
  const todos = await sql<Todo[]>`
    select * from todo t
    where goal = ${goal} and claimable and (not_before is null or not_before <= (select loopgate_now()))
      and (cardinality(capabilities) = 0 or exists (
        select from member m join agent a using (id)
        where m.goal = ${goal} and m.kind = 'agent' and t.capabilities <@ a.capabilities))
    order by priority, position limit 1`;
  return { todos, next: todos[0]?.id };
};

/** With no next todo, whatever is claimable and due is out of this agent's reach. */
export const idleFacts: Load = async ({ sql, goal, actor }) => {
  const [idle] = await sql<[Idle]>`
    select
      (select id from gate
       where goal = ${goal} and status = 'open' and kind = 'question' and (blocks = 'todo' or ${actor.id} = any(agents))
       order by ${actor.id} = any(agents) desc, seq limit 1) as gate,
      exists (select from todo where goal = ${goal} and holder is not null) as held,
      exists (select from todo where goal = ${goal} and claimable) as out_of_reach,
      (select min(not_before) from todo where goal = ${goal} and closed_at is null and not_before > clock.now) as due_at,
      (select min(reserved_until) from todo where goal = ${goal} and reserved_until > clock.now) as unreserved_at
    from (select loopgate_now() as now) clock`;
  return { idle };
};
