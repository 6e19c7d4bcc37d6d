import type { EventType } from "../../core/kernel/records.ts";
import type { Sql } from "../../core/store/sql.ts";

interface OthersChanges {
  /** Someone else did something that could have made work. */
  may_have_work: boolean;
  /** Gates that concern the agent, and that someone else ended. */
  gates: string[];
}

/** What happened in a stretch of the history that the agent did not do itself. */
export async function changesByOthers(
  sql: Sql,
  { goal, agent, from, to }: { goal: string; agent: string; from: number; to: number },
  types: readonly EventType[],
): Promise<OthersChanges> {
  const [changes] = await sql<[OthersChanges]>`
    with theirs as (
      select type, gate from event
      where goal = ${goal} and seq > ${from} and seq <= ${to} and type = any(${types}::text[])
        and not (actor_kind = 'agent' and actor = ${agent})
    )
    select exists (select from theirs) as may_have_work, array(
      select g.id from theirs join gate g on g.id = theirs.gate left join todo t on t.id = g.todo
      where theirs.type in ('gate.answered', 'gate.withdrawn', 'gate.expired')
        and (${agent} = any(g.agents) or (g.kind = 'question' and t.last_agent = ${agent}))
      order by g.seq desc limit 50
    ) as gates`;
  return changes;
}
