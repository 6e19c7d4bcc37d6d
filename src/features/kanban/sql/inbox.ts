import { json, type Sql } from "../../../core/store/sql.ts";

/** One row's part of an event. Values are as Lark sent them, by field id. */
export interface Change {
  record: string;
  action: string;
  before: Record<string, string>;
  after: Record<string, string>;
}

export interface Edit {
  kind: "edit";
  event: string;
  table: string;
  revision: number | null;
  editor: string | null;
  /** Lark delivered it long after it was made. */
  late: boolean;
  changes: Change[];
}

export type Message = Edit | { kind: "fields" } | { kind: "reconcile" };

export function post(sql: Sql, base: string, message: Message) {
  return sql`insert into kanban_inbox (base, message) values (${base}, ${json(sql, message)})`;
}

export async function nextMessage(sql: Sql, base: string): Promise<{ id: number; message: Message } | undefined> {
  const [next] = await sql<{ id: number; message: Message }[]>`
    select id, message from kanban_inbox where base = ${base} order by id limit 1`;
  return next;
}

export async function dropMessage(sql: Sql, id: number): Promise<void> {
  await sql`delete from kanban_inbox where id = ${id}`;
}
