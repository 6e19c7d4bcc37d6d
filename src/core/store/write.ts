import type postgres from "postgres";
import type { Changes } from "../kernel/apply.ts";
import { json, type Sql } from "./sql.ts";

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
  for (const table of ["todo", "turn", "gate", "ref"] as const) {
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
  for (const [table, rows] of Object.entries({ ...changes.records, member: changes.members.set })) {
    if (rows.length > 0) statements.push(insertRows(sql, table, rows));
  }
  return statements;
}
