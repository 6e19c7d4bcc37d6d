import type { Gate } from "../../kernel/model.ts";
import type { Sql } from "../sql.ts";
import type { Slice } from "./lists.ts";

export type WaitingGate = Gate & { todo_title: string | null };

/** Open gates that this person may answer and has not voted on. It mirrors `mayAnswer` in the kernel. */
function waitingFor(sql: Sql, person: string) {
  return sql`
    from member m join goal on goal.id = m.goal join gate g on g.goal = m.goal and g.status = 'open'
    where m.kind = 'person' and m.id = ${person}
      and (m.id = any(goal.owners) or (m.id = any(g.approvers) and m.id = any(goal.approvers)))
      and not g.votes @> jsonb_build_array(jsonb_build_object('by', m.id))
      and (g.deadline_at is null or g.deadline_at > (select loopgate_now()))`;
}

/** Oldest first, since an id starts with its time. */
export function inboxGates(sql: Sql, person: string, { take, after }: Slice<string>): Promise<WaitingGate[]> {
  return sql<WaitingGate[]>`
    select g.*, (select title from todo where id = g.todo) as todo_title ${waitingFor(sql, person)}
      and g.id collate "C" > ${after ?? ""}
    order by g.id collate "C" limit ${take}`;
}

export async function inboxTotal(sql: Sql, person: string): Promise<number> {
  const [row] = await sql<[{ total: number }]>`select count(*) as total ${waitingFor(sql, person)}`;
  return row.total;
}
