-- A yardstick, not the product's schema: the least that a turn has to read and write.
create table goals (
  id int primary key, active bool not null default true, window_length interval not null default '1 day',
  slot_limit bigint not null default 1e9, cost_limit bigint not null default 1e15,
  last_seq bigint not null, slots_ever bigint not null, cost_ever bigint not null
);
create table tokens (digest bytea primary key, agent int not null);
create table members (agent int, goal int references goals, primary key (agent, goal));
create table todos (
  goal int references goals, id int, title text not null, priority int not null, unmet int not null,
  state text not null default 'todo', fence int not null default 0, holder int, expires timestamptz,
  primary key (goal, id)
);
create index on todos (goal, priority, id) where state = 'todo' and unmet = 0;
create table gates (goal int references goals, id int, todo int, open bool not null, question text not null, primary key (goal, id));
create index on gates (goal, todo) where open;
create table turns (
  goal int, id bigint, todo int not null, agent int not null, fence int not null,
  began timestamptz not null, ended timestamptz, held bigint not null, cost bigint,
  primary key (goal, id), foreign key (goal, todo) references todos
);
create index on turns (goal) where ended is null;
-- Running totals before each charge: a window's use is the total now less the total at its first row.
create table ledger (goal int references goals, at timestamptz, seq bigint, slots bigint not null, cost bigint not null, primary key (goal, at, seq));
create table evidence (
  goal int, turn bigint, n int, summary text not null, ref text not null, revision text not null, passed bool not null,
  primary key (goal, turn, n), foreign key (goal, turn) references turns
);
create table handoffs (goal int, turn bigint, outcome text not null, summary text not null, primary key (goal, turn), foreign key (goal, turn) references turns);
create table events (goal int references goals, seq bigint, type text not null, actor int not null, at timestamptz not null, data jsonb not null, primary key (goal, seq));
create table boards (goal int primary key references goals, wanted bigint not null default 0);
create table replies (agent int, key text, digest bytea not null, body jsonb not null, at timestamptz not null, primary key (agent, key));

-- The same 64 goals of 100 todos as the service gets, with a little history so that no table is empty.
insert into goals (id, last_seq, slots_ever, cost_ever) select n, 80, 80, 80 * 20000 from generate_series(1, 64) n;
insert into tokens select sha256(('agent ' || n)::bytea), n from generate_series(0, 63) n;
insert into members select agent, id from tokens cross join goals;
insert into boards select id from goals;
insert into todos select id, n, 'Todo ' || n, n / 26, (n % 4 = 0)::int from goals cross join generate_series(1, 100) n;
insert into gates select id, n, n, n = 1, 'Go on?' from goals cross join generate_series(1, 10) n;
insert into events select id, n, 'turn', 0, now() - (81 - n) * interval '1 minute', '{}' from goals cross join generate_series(1, 80) n;
insert into ledger select goal, at, seq, seq - 1, (seq - 1) * 20000 from events;
insert into turns select goal, seq, 2, 0, 0, at, at, 50000, 20000 from events;
insert into evidence select goal, id, 1, 'The tests pass', 'main', 'a1', true from turns;
insert into handoffs select goal, id, 'continue', 'More to do' from turns;
insert into replies select seq % 64, goal || ' ' || seq, sha256(''), '{}', at from events;
analyze;
