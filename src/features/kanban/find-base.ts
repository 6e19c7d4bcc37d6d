/** Which Base a goal is to be shown in: the one at a link, the one it has, or a new one. */
import { z } from "zod";
import type { Goal } from "../../core/kernel/model.ts";
import { after } from "../../core/kernel/time.ts";
import { databaseNow, type Sql } from "../../core/store/sql.ts";
import { type Address, notABase } from "./address.ts";
import { Anything, type Call } from "./calls.ts";
import { because } from "./faults.ts";
import { DAY_SECONDS } from "./reconcile.ts";
import { SETTLE_SECONDS } from "./records.ts";
import { ROW_LIMIT } from "./row-limit.ts";
import { baseOf, readBase, saveBase, spareBase } from "./sql/bases.ts";
import type { Base } from "./sql/model.ts";
import { baseWords } from "./words.ts";

const Token = z.string().regex(/^\w+$/);
const Node = z.object({ node: z.object({ obj_type: z.string(), obj_token: Token }) });
const Made = z.object({ app: z.object({ app_token: Token, url: z.url(), default_table_id: Token.optional() }) });

function newBase(id: string, url: string, { language }: Goal, now: Date): Base {
  return {
    id,
    url,
    language,
    made_for: null,
    layout: { tables: {}, views: {}, shared: [] },
    stale: false,
    steps: [],
    row_limit: ROW_LIMIT,
    other_rows: 0,
    reconcile_at: after(now, DAY_SECONDS),
    made_at: after(now, -SETTLE_SECONDS),
    synced_at: now,
    sync_calls: 0,
    failures: 0,
    retry_at: null,
    fault: null,
  };
}

export async function baseAt(sql: Sql, call: Call, goal: Goal, { kind, token, origin }: Address): Promise<Base> {
  let id = token;
  if (kind === "wiki") {
    const { node } = await call({ method: "GET", path: "wiki/v2/spaces/get_node", query: { token } }, Node);
    if (node.obj_type !== "bitable") throw notABase(`is a wiki page of type ${node.obj_type}, not a Base.`);
    id = node.obj_token;
  }
  return (await readBase(sql, id)) ?? newBase(id, `${origin}/${kind}/${token}`, goal, await databaseNow(sql));
}

/** The goal's own Base, unless Lark no longer has it. */
export async function ownBase(sql: Sql, call: Call, goal: Goal): Promise<Base | undefined> {
  const base = (await baseOf(sql, goal.id)) ?? (await spareBase(sql, goal.id));
  if (!base) return undefined;
  try {
    await call({ method: "GET", path: `bitable/v1/apps/${base.id}` }, Anything);
    return base;
  } catch (error) {
    if (!because(error, "noBase")) throw error;
    return after(base.made_at, SETTLE_SECONDS) > (await databaseNow(sql)) ? base : undefined;
  }
}

/** Stored at once, so that a set-up which fails later goes on in this Base and makes no second one. */
export async function makeBase(sql: Sql, call: Call, goal: Goal): Promise<Base> {
  const body = { name: baseWords(goal.language).base(goal.id), time_zone: goal.time_zone };
  const { app } = await call({ method: "POST", path: "bitable/v1/apps", body }, Made);
  const now = await databaseNow(sql);
  const base = { ...newBase(app.app_token, app.url, goal, now), made_for: goal.id, made_at: now };
  base.layout.blank = app.default_table_id;
  await saveBase(sql, base);
  return base;
}
