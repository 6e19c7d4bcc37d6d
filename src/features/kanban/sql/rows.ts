/** Only a Base's writer changes its rows, so it may read some, think, and store them whole. */
import { json, type Sql } from "../../../core/store/sql.ts";
import type { Row, Sheet } from "./model.ts";

export interface Place {
  base: string;
  sheet: Sheet;
}

const at = (sql: Sql, { base, sheet }: Place) => sql`base = ${base} and sheet = ${sheet}`;

export function allRows(sql: Sql, place: Place): Promise<Row[]> {
  return sql<Row[]>`select * from kanban_row where ${at(sql, place)}`;
}

export function rowsOfRecords(sql: Sql, place: Place, records: readonly string[]): Promise<Row[]> {
  return sql<Row[]>`select * from kanban_row where ${at(sql, place)} and record = any(${records}::text[])`;
}

export function rowsWithKeys(sql: Sql, place: Place, keys: readonly string[]): Promise<Row[]> {
  return sql<Row[]>`select * from kanban_row where ${at(sql, place)} and key = any(${keys}::text[])`;
}

/** Marked rows that Lark has, or that are no longer to be made. */
export function rowsToChange(sql: Sql, place: Place, afterKey: string, limit: number): Promise<Row[]> {
  return sql<Row[]>`
    select * from kanban_row where ${at(sql, place)} and dirty and (record is not null or retired) and key > ${afterKey}
    order by key limit ${limit}`;
}

/** Rows that Lark lacks, in list order. Those of a create that may have worked come first, and together. */
export function rowsToMake(sql: Sql, place: Place, limit: number): Promise<Row[]> {
  return sql<Row[]>`
    select r.* from kanban_row r where ${at(sql, place)} and dirty and record is null and not retired
    order by token, goal, (select position from todo where id = r.key) limit ${limit}`;
}

export function rowsInDoubt(sql: Sql, place: Place): Promise<Row[]> {
  return sql<Row[]>`select * from kanban_row where ${at(sql, place)} and dirty and token is not null`;
}

export async function saveRows(sql: Sql, rows: readonly Row[]): Promise<void> {
  if (rows.length === 0) return;
  await sql`
    insert into kanban_row select * from jsonb_populate_recordset(null::kanban_row, ${json(sql, rows)})
    on conflict (base, sheet, key) do update set record = excluded.record, shown = excluded.shown,
      revisions = excluded.revisions, dirty = excluded.dirty, retired = excluded.retired, token = excluded.token,
      ref = excluded.ref, notice = excluded.notice`;
}

export async function dropRows(sql: Sql, place: Place, rows: readonly Row[]): Promise<void> {
  if (rows.length === 0) return;
  await sql`delete from kanban_row where ${at(sql, place)} and key = any(${rows.map(({ key }) => key)}::text[])`;
}

/** Those of these ids that are todos of a goal in the Base. */
export async function todosOfBase(sql: Sql, base: string, ids: readonly string[]): Promise<Set<string>> {
  const found = await sql<{ id: string }[]>`
    select t.id from todo t join kanban k on k.goal = t.goal where k.base = ${base} and t.id = any(${ids}::text[])`;
  return new Set(found.map(({ id }) => id));
}
