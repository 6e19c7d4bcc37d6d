import type postgres from "postgres";

interface Waiting {
  query: postgres.PendingQuery<postgres.Row[]>;
  resolve(rows: unknown): void;
  reject(error: unknown): void;
}

/**
 * A transaction's connection, on which the statements started in one turn of the event loop go out as one batch.
 * Postgres then answers them in one packet, not one each, and on a short statement the packet costs more than the work.
 * Once one fails, all the rest do with the same error, a commit included. It is for plain statements: no cursors or COPY.
 * With `rollsBack`, the first batch ends the transaction, and a statement that comes too late for it fails.
 */
export function batching(sql: postgres.ReservedSql, { rollsBack = false } = {}): postgres.ReservedSql {
  let waiting: Waiting[] = [];
  let failure: unknown;
  let hasSent = false;

  async function flush(): Promise<void> {
    const batch = waiting;
    waiting = [];
    try {
      if (failure) throw failure;
      const queries = batch.map(({ query }) => query);
      if (rollsBack && hasSent) throw new Error("A read of one round trip needed another.");
      hasSent = true;
      const results = await sql.batch(rollsBack ? [...queries, sql`rollback`] : queries);
      for (const [index, { resolve }] of batch.entries()) resolve(results[index]);
    } catch (error) {
      failure ??= error;
      for (const { reject } of batch) reject(failure);
    }
  }

  /** A query is lazy, and one that is only a fragment of another is never started. */
  function gather(query: Waiting["query"]): Waiting["query"] {
    let result: Promise<unknown> | undefined;
    const start = () =>
      (result ??= new Promise((resolve, reject) => {
        // The batch reports a failure, so the query's own promise must not report it again.
        void Promise.prototype.then.call(query, undefined, () => {});
        if (waiting.push({ query, resolve, reject }) === 1) process.nextTick(flush);
      }));
    const ways: Pick<Promise<unknown>, "then" | "catch" | "finally"> & { execute(): Promise<unknown> } = {
      // oxlint-disable-next-line unicorn/no-thenable -- it stands in for a promise's own
      then: (fulfilled, rejected) => start().then(fulfilled, rejected),
      catch: (rejected) => start().catch(rejected),
      finally: (settled) => start().finally(settled),
      execute: start,
    };
    return Object.assign(query, ways);
  }

  const unsafe = (...parts: Parameters<typeof sql.unsafe>) => gather(sql.unsafe(...parts));
  return new Proxy(sql, {
    apply(target, _self, parts: unknown[]) {
      const made = Reflect.apply(target, undefined, parts);
      return made instanceof Promise ? gather(made as Waiting["query"]) : made;
    },
    get: (target, name) => (name === "unsafe" ? unsafe : Reflect.get(target, name)),
  });
}
