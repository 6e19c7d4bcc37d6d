/** Lark takes one write at a time per Base, so one process at a time works on it, whatever goals it holds. */
import { randomUUID } from "node:crypto";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { databaseNow, type Sql } from "../../core/store/sql.ts";
import { BaseFault, type Call, larkCaller, TIMEOUT_SECONDS, tableGone } from "./calls.ts";
import type { Base, Table, TableName } from "./model.ts";
import { releaseLease, renewLease, saveBase, takeLease } from "./sql.ts";

/** Renewed before each call, and longer than a call and the token that it may need. */
const LEASE_SECONDS = TIMEOUT_SECONDS + 15;

export type Renew = () => Promise<void>;

export interface Writer {
  runtime: Runtime;
  sql: Sql;
  base: Base;
  call: Call;
  /** How many calls it has made. */
  calls: number;
  /** Throws if another writer has taken over. */
  renew: Renew;
  save(change?: Partial<Base>): Promise<void>;
  now(): Promise<Date>;
  /** The API path of one of the tables. */
  path(sheet: TableName): string;
}

/** Runs `work` under the lease named `id`. Gives "busy", and does nothing, while another holds it. */
export async function withBaseLock<Result>(sql: Sql, id: string, work: (renew: Renew) => Promise<Result>) {
  const lease = { id, writer: randomUUID(), seconds: LEASE_SECONDS };
  if (!(await takeLease(sql, lease))) return "busy" as const;
  try {
    return await work(async () => {
      if (!(await renewLease(sql, lease))) throw new Error("Another writer has taken this Base over.");
    });
  } finally {
    await releaseLease(sql, lease);
  }
}

export function tableOf(base: Base, sheet: TableName): Table {
  const table = base.layout.tables[sheet];
  if (!table) throw new BaseFault(tableGone);
  return table;
}

export function writerOf(runtime: Runtime, base: Base, renew: Renew): Writer {
  const { sql } = runtime.database;
  const writer: Writer = {
    runtime,
    sql,
    base,
    renew,
    calls: 0,
    call: larkCaller(runtime, async () => {
      await renew();
      writer.calls += 1;
    }),
    async save(change) {
      await renew();
      await saveBase(sql, Object.assign(base, change));
    },
    now: () => databaseNow(sql),
    path: (sheet) => `bitable/v1/apps/${base.id}/tables/${tableOf(base, sheet).id}`,
  };
  return writer;
}
