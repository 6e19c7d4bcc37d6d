import type { Todo } from "../../../core/kernel/model.ts";
import { STALE } from "../../../core/store/reads/evidence.ts";
import type { Sql } from "../../../core/store/sql.ts";

/** All that a card on the board shows. */
export interface CardFacts
  extends Pick<Todo, "id" | "goal" | "position" | "title" | "status" | "priority" | "holder" | "lease_expires_at"> {
  /** Its open gates' questions, oldest first. */
  questions: string[];
  evidence: { summary: string; passed: boolean; stale: boolean; ref: string | null } | null;
  handoff: { summary: string; next: string | null } | null;
}

const facts = (sql: Sql) => sql`
  t.id, t.goal, t.position, t.title, t.status, t.priority, t.holder, t.lease_expires_at,
  array(select question from gate where todo = t.id and status = 'open' order by seq limit 5) as questions,
  (select json_build_object('summary', e.summary, 'passed', e.passed, 'ref', e.ref, 'stale', ${sql.unsafe(STALE)})
    from evidence e where e.todo = t.id order by e.seq desc limit 1) as evidence,
  (select json_build_object('summary', summary, 'next', next)
    from handoff where todo = t.id order by seq desc limit 1) as handoff`;

export function cardsOf(sql: Sql, todos: readonly string[]): Promise<CardFacts[]> {
  return sql<CardFacts[]>`select ${facts(sql)} from unnest(${todos}::text[]) wanted join todo t on t.id = wanted`;
}

/** A goal's cards in list order. A cancelled todo has none. */
export function cardsAfter(sql: Sql, goal: string, position: number, limit: number): Promise<CardFacts[]> {
  return sql<CardFacts[]>`
    select ${facts(sql)} from todo t
    where t.goal = ${goal} and t.position > ${position} and t.status <> 'cancelled' order by t.position limit ${limit}`;
}
