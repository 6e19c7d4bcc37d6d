-- Gives the goal "long" a past: a quarter as many turns as events, over 272 hours, on the older half of its todos, which are done.
with size as (select current_setting('bench.events')::int / 4 as turns, last_position / 2 as todos, event_seq from goal),
past as (
  select n, size.event_seq + n * 4 as seq, todo.id as todo, loopgate_now() - interval '272 hours' * (1 - n::float8 / (size.turns + 1)) as at
  from size cross join generate_series(0, size.turns - 1) n join todo on todo.position = 1 + n % size.todos
),
events as (
  insert into event (goal, seq, type, actor, actor_kind, at, todo, data)
  select 'long', seq + step, (array['turn.began', 'evidence.added', 'handoff.recorded', 'turn.finished'])[step], 'builder', 'agent', at, todo, '{}'
  from past cross join generate_series(1, 4) step
),
turns as (
  insert into turn (id, goal, seq, todo, agent, kind, fence, resumed, goal_revision, objective_changed, began_at, charged_at, ended_at, outcome,
    usd, tokens, reported_usd, evidence_count, new_evidence, follow_ups)
  select 'turn_' || n, 'long', seq + 1, todo, 'builder', 'work', 1, false, 1, false, at, at, at, 'continue', 20000, 0, 20000, 1, true, false from past
),
proofs as (
  insert into evidence (goal, seq, todo, turn, agent, kind, summary, ref, revision, passed, epoch, fingerprint, at)
  select 'long', seq + 2, todo, 'turn_' || n, 'builder', 'note', 'The tests pass', 'main', md5(n::text), true, seq, md5(n::text), at from past
),
revisions as (insert into sighting select 'long', 'main', md5(n::text) from past),
handoffs as (
  insert into handoff (goal, seq, todo, turn, by, summary, todos, at)
  select 'long', seq + 3, todo, 'turn_' || n, 'builder', 'More to do', '{}', at from past
),
finished as (
  update todo set stage = 'done', status = 'done', claimable = false, closed_at = loopgate_now() from size where position <= size.todos
)
update goal set event_seq = size.event_seq + size.turns * 4, counts = counts || jsonb_build_object('done', size.todos, 'todo', last_position - size.todos)
from size;
