/** Which of a goal's files must stay, and the removal of the others. */
import { roomTakenBy } from "../kernel/attachment.ts";
import { nothing } from "./facts/load.ts";
import type { Sql } from "./sql.ts";
import type { Tx } from "./transaction.ts";

/** How long a file is kept after it was last attached to something. */
export const KEEP_DAYS = 30;

/** One transaction removes no more than this, because it holds the goal's lock. */
const AT_ONCE = { files: 200, bytes: 50 * 1024 ** 2 };

export async function goalsWithDueAttachments(sql: Sql): Promise<string[]> {
  const rows = await sql<{ goal: string }[]>`
    select distinct goal from (
      select goal from attachment where due_at <= (select loopgate_now()) order by due_at limit 500) due`;
  return rows.map(({ goal }) => goal);
}

/** The todos whose commits someone may still fetch. A lane's later stages go on from its finished ones. */
function liveTodos(sql: Tx["sql"], goal: string) {
  return sql`
    select tip, change from todo
    where goal = ${goal} and (stage not in ('done', 'cancelled') or unlanded or (
      stage = 'done' and origin ->> 'kind' = 'lane' and origin ->> 'id' in (
        select origin ->> 'id' from todo where goal = ${goal} and stage not in ('done', 'cancelled'))))`;
}

/**
 * Whether the file `a` must stay, however old it is. A bundle is fetched by its name, so that is how it is kept,
 * whatever it was attached to.
 */
function isNeeded(sql: Tx["sql"], goal: string) {
  const openGates = sql`select id, diff, subject from gate where goal = ${goal} and status = 'open'`;
  return sql`(a.sha256 is not null and (
    exists (
      select from attachment_use u left join todo t on t.id = u.todo
      where u.attachment = a.id and (t.stage = 'review' or t.unlanded or u.gate in (select id from (${openGates}) g)))
    or a.id in (
      select file from (
        select change #>> '{diff,file,id}' as file from (${liveTodos(sql, goal)}) t where change ->> 'landing' <> 'landed'
        union all select diff #>> '{file,id}' from (${openGates}) g
      ) diffs where file is not null)
    or a.name in (
      select revision || '.bundle' from (
        select unnest(array[tip, change #>> '{diff,revision}']) as revision from (${liveTodos(sql, goal)}) t
        union all select unnest(array[subject ->> 'revision', diff ->> 'revision']) from (${openGates}) g
      ) commits where revision is not null)))`;
}

/**
 * Removes some of a goal's files that nothing needs: those whose time is up or, `early`, all but the last hour's,
 * which a running turn may be about to use. Returns the bytes of each.
 */
export async function removeUnneeded(tx: Tx, goal: string, early = false): Promise<number[]> {
  const { sql } = tx;
  await tx.decide(goal, nothing, () => {});
  const lastUse = sql`(select max(at) from attachment_use where attachment = a.id)`;
  const keptUntil = sql`${lastUse} + ${KEEP_DAYS}::int * interval '1 day'`;
  const isDue = sql`due_at <= (select loopgate_now())`;
  await sql`
    update attachment a set due_at = greatest(${keptUntil}, loopgate_now() + interval '1 day')
    where goal = ${goal} and ${isDue} and (${keptUntil} > loopgate_now() or ${isNeeded(sql, goal)})`;
  // The clock has moved since the last statement, so a file may have come due that it did not look at.
  const isOver = early
    ? sql`sha256 is not null and greatest(${lastUse}, created_at) < loopgate_now() - interval '1 hour'`
    : sql`${isDue} and coalesce(${keptUntil} <= loopgate_now(), true)`;
  const gone = await sql<{ id: string; bytes: number; whole: boolean }[]>`
    update attachment set removed_at = loopgate_now(), due_at = null where id in (
      select id from (
        select id, sum(bytes) over (order by id) as so_far from attachment a
        where goal = ${goal} and removed_at is null and ${isOver} and not ${isNeeded(sql, goal)}
        order by id limit ${AT_ONCE.files}
      ) batch where so_far <= ${AT_ONCE.bytes})
    returning id, bytes, sha256 is not null as whole`;
  const ids = gone.map(({ id }) => id);
  tx.write(sql`delete from attachment_chunk where attachment = any(${ids}::text[])`);
  // A file that something still names keeps its row, so that a reader is told what became of it.
  tx.write(sql`
    delete from attachment a
    where id = any(${ids}::text[]) and not exists (select from attachment_use where attachment = a.id)`);
  const sizes = gone.filter(({ whole }) => whole).map(({ bytes }) => bytes);
  await tx.decide(goal, nothing, (draft) => {
    for (const bytes of sizes) draft.goal.attachment_bytes -= roomTakenBy(bytes);
  });
  return sizes;
}
