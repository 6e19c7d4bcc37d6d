import { blankGoal } from "../kernel/goal.ts";
import { Refusal } from "../kernel/refusal.ts";
import { databaseNow, json, type Sql } from "./sql.ts";

/** Takes the id. The goal's first decision, in the same transaction, fills the row in. */
export async function insertBlankGoal(sql: Sql, id: string): Promise<void> {
  const row = json(sql, blankGoal(id, await databaseNow(sql)));
  const { count } =
    await sql`insert into goal select * from jsonb_populate_record(null::goal, ${row}) on conflict do nothing`;
  if (count === 0) throw new Refusal("already_exists", `id: there is a goal "${id}" already. Choose another id.`);
}
