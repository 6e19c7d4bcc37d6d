-- A pgbench script. One run of it is one turn: two commits. A \gset with no row stops pgbench, so a broken rule is not counted as speed.
\set goal random(1, 64)
\set key random(1, 1000000000000000000) * 2

begin;
select agent from tokens join members using (agent) where digest = sha256(('agent ' || :client_id)::bytea) and goal = :goal \gset
select last_seq + 1 as turn, slot_limit, cost_limit, slots_ever, cost_ever, window_length from goals where id = :goal and active for no key update \gset
select clock_timestamp() as at where not exists (select from replies where agent = :agent and key = :key) \gset
select 1 as free where not exists (select from gates where goal = :goal and open and todo is null) \gset
select 1 as affordable from (select coalesce(sum(held), 0) as held from turns where goal = :goal and ended is null) holds
  left join (select slots, cost from ledger where goal = :goal and at > :at::timestamptz - :window_length::interval order by at, seq limit 1) first on true
  where coalesce(:slots_ever - slots, 0) < :slot_limit and coalesce(:cost_ever - cost, 0) + held < :cost_limit \gset
select id as todo, title, fence + 1 as fence from todos t
  where goal = :goal and state = 'todo' and unmet = 0 and not exists (select from gates g where g.goal = t.goal and g.todo = t.id and g.open)
  order by priority, id limit 1 \gset
update todos set state = 'running', holder = :agent, fence = :fence, expires = :at::timestamptz + interval '45 minutes' where goal = :goal and id = :todo;
insert into turns values (:goal, :turn, :todo, :agent, :fence, :at, null, 50000, null);
insert into ledger values (:goal, :at, :turn, :slots_ever, :cost_ever);
update goals set last_seq = :turn, slots_ever = slots_ever + 1 where id = :goal;
insert into events values (:goal, :turn, 'turn.began', :agent, :at, '{"kind": "work"}');
update boards set wanted = wanted + 1 where goal = :goal;
insert into replies values (:agent, :key, sha256('a'), jsonb_build_object('turn', :turn::bigint, 'fence', :fence::int, 'brief', repeat('word ', 100)), :at);
commit;

\set key :key + 1
begin;
select agent from tokens join members using (agent) where digest = sha256(('agent ' || :client_id)::bytea) and goal = :goal \gset
select last_seq + 1 as seq, slots_ever, cost_ever from goals where id = :goal for no key update \gset
select clock_timestamp() as at where not exists (select from replies where agent = :agent and key = :key) \gset
select t.id as todo from turns u join todos t on t.goal = u.goal and t.id = u.todo
  where u.goal = :goal and u.id = :turn and u.ended is null and t.fence = u.fence and t.holder = :agent and t.expires > :at \gset
insert into evidence values (:goal, :turn, 1, 'The tests pass', 'main', 'a1', true);
insert into handoffs values (:goal, :turn, 'continue', 'One part is done, and the next is clear.');
update turns set ended = :at, cost = 20000 where goal = :goal and id = :turn;
insert into ledger values (:goal, :at, :seq, :slots_ever, :cost_ever);
update todos set state = 'todo', holder = null, expires = null where goal = :goal and id = :todo;
update goals set last_seq = :seq, cost_ever = cost_ever + 20000 where id = :goal;
insert into events values (:goal, :seq, 'turn.finished', :agent, :at, '{"outcome": "continue"}');
update boards set wanted = wanted + 1 where goal = :goal;
insert into replies values (:agent, :key, sha256('b'), jsonb_build_object('todo', :todo::int, 'status', 'todo'), :at);
commit;
