import { gates } from "../../core/store/facts/gates.ts";
import type { Load } from "../../core/store/facts/load.ts";
import { andThen } from "../../core/store/facts/load.ts";
import { unlandedTodos } from "../../core/store/reads/changes.ts";
import type { Sql } from "../../core/store/sql.ts";

/** How many changes one pass of a lander looks at. */
const QUEUE_LENGTH = 100;
export const LEASE_SECONDS = 30;

/** The queue's first changes, with the gates that ask about them. */
export const queueFacts: Load = andThen(
  async ({ sql, goal }) => ({ todos: await unlandedTodos(sql, goal, QUEUE_LENGTH) }),
  ({ todos = [] }) => gates(todos.flatMap(({ change }) => change?.gate ?? [])),
);

export interface Lander {
  goal: string;
  agent: string;
  place: string;
}

/** Takes or renews the goal's one lease for landing. False if another lander has it. */
export async function takeLease(sql: Sql, { goal, agent, place }: Lander): Promise<boolean> {
  const { count } = await sql`
    insert into lander (goal, agent, place, until)
    values (${goal}, ${agent}, ${place}, loopgate_now() + ${LEASE_SECONDS}::int * interval '1 second')
    on conflict (goal) do update set agent = excluded.agent, place = excluded.place, until = excluded.until
    where lander.place = excluded.place or lander.until <= loopgate_now()`;
  return count > 0;
}

export const dropLease = (sql: Sql, { goal, place }: Lander) =>
  sql`delete from lander where goal = ${goal} and place = ${place}`;
