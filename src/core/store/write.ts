import { randomInt } from "node:crypto";
import type postgres from "postgres";
import type { Changes } from "../kernel/apply.ts";
import { blankGoal } from "../kernel/goal.ts";
import type { Event } from "../kernel/records.ts";
import { Refusal } from "../kernel/refusal.ts";
import { databaseNow, json, type Sql } from "./sql.ts";

export type Statement = postgres.PendingQuery<postgres.Row[]>;

/** One statement text per table, however many rows there are, so that it is prepared once. */
export function insertRows(sql: Sql, table: string, rows: readonly object[]): Statement {
  return sql`insert into ${sql(table)} select * from jsonb_populate_recordset(null::${sql(table)}, ${json(sql, rows)})`;
}

function columns(sql: Sql, patch: object) {
  return sql(patch as Record<string, postgres.SerializableParameter>);
}

/** The statements that store what the kernel decided. Only changed columns are written. */
export function statementsFor(sql: Sql, goal: string, changes: Changes): Statement[] {
  const statements: Statement[] = [];
  if (Object.keys(changes.goal).length > 0) {
    statements.push(sql`update goal set ${columns(sql, changes.goal)} where id = ${goal}`);
  }
  for (const table of ["todo", "turn", "gate", "approval", "ref"] as const) {
    const { added, changed } = changes[table];
    if (added.length > 0) statements.push(insertRows(sql, table, added));
    for (const { id, patch } of changed) {
      // Only a ref's id is not unique across goals. Elsewhere the goal would tempt the planner to a worse index.
      const row = table === "ref" ? sql`goal = ${goal} and id = ${id}` : sql`id = ${id}`;
      statements.push(sql`update ${sql(table)} set ${columns(sql, patch)} where ${row}`);
    }
  }
  for (const { kind, id } of [...changes.members.removed, ...changes.members.set]) {
    statements.push(sql`delete from member where goal = ${goal} and kind = ${kind} and id = ${id}`);
  }
  for (const [table, rows] of Object.entries({ member: changes.members.set, ...changes.records })) {
    if (rows.length > 0) statements.push(insertRows(sql, table, rows));
  }
  return [...statements, ...changes.records.event.flatMap((event) => noteUpdates(sql, event))];
}

function noteUpdates(sql: Sql, { goal, type, data }: Event): Statement[] {
  if (type !== "note.read" && type !== "note.missed") return [];
  const outcome =
    type === "note.read"
      ? sql`status = 'read', missed = null, read_by = read_by || ${data.agent}::text`
      : sql`status = 'missed', missed = ${data.cause}`;
  return [sql`update note set ${outcome} where goal = ${goal} and seq = any(${data.notes}::int[])`];
}

const RANDOM_DIGITS = 8;

/** The time comes first, so that new rows land together in an index. */
export function newId(noun: string): string {
  const random = randomInt(36 ** RANDOM_DIGITS)
    .toString(36)
    .padStart(RANDOM_DIGITS, "0");
  return `${noun}_${Date.now().toString(36)}${random}`;
}

/** Moves the todo at one place in the list to another. Only those in between shift. */
export function movePosition(sql: Sql, goal: string, from: number, to: number): Statement {
  return sql`
    update todo set position = case when position = ${from} then ${to}::int else position + ${Math.sign(from - to)}::int end
    where goal = ${goal} and position between ${Math.min(from, to)} and ${Math.max(from, to)}`;
}

/** Takes the id. The goal's first decision, in the same transaction, fills the row in. */
export async function insertBlankGoal(sql: Sql, id: string): Promise<void> {
  const row = json(sql, blankGoal(id, await databaseNow(sql)));
  const { count } =
    await sql`insert into goal select * from jsonb_populate_record(null::goal, ${row}) on conflict do nothing`;
  if (count === 0) throw new Refusal("already_exists", `id: there is a goal "${id}" already. Choose another id.`);
}

export function deleteNote(sql: Sql, goal: string, seq: number): Statement {
  return sql`delete from note where goal = ${goal} and seq = ${seq}`;
}
