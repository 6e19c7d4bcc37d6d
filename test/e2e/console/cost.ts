import { invoke } from "../../../src/core/operations/invoke.ts";
import { operationsByName } from "../../../src/server/registry.ts";

/** Runs these operations again on a database handle that counts the statements sent and the rows that come back. */
export async function costOf({ service }, person, calls: Map<string, object>) {
  const cost = { queries: 0, rows: 0 };
  function count(rows) {
    cost.queries += 1;
    cost.rows += rows.length;
    return rows;
  }
  /** A statement that is only a part of another is never resolved, so it is not counted. */
  function watch(statement) {
    const { resolve } = statement;
    return Object.assign(statement, { resolve: (rows) => resolve.call(statement, count(rows)) });
  }
  const counting = (sql) =>
    new Proxy(sql, {
      apply: (_target, _this, parts) => watch(sql(...parts)),
      get(_target, name) {
        if (name === "reserve") return async () => counting(await sql.reserve());
        return name === "unsafe" ? (...parts) => watch(sql.unsafe(...parts)) : sql[name];
      },
    });
  const prisma = service.database.prisma.$extends({
    query: { $allOperations: async ({ args, query }) => count([await query(args)].flat()) },
  });
  const runtime = { ...service, database: { ...service.database, sql: counting(service.database.sql), prisma } };
  for (const [name, input] of calls)
    await invoke(runtime, operationsByName.get(name), input, { kind: "person", id: person.id, via: "web" });
  return cost;
}
