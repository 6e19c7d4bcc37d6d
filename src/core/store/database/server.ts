import type pg from "pg";
import postgres from "postgres";

type SqlOptions = postgres.Options<Record<string, postgres.PostgresType>>;

/** A Postgres, in this process or elsewhere, and how each of the two drivers reaches it. */
export interface Server {
  connect(options: SqlOptions): postgres.Sql;
  poolConfig: pg.PoolConfig;
  stop(): Promise<void>;
}

/** URLs written for Prisma often carry these. postgres.js would send them to the server, which refuses them. */
const PRISMA_ONLY = ["schema", "connection_limit", "pool_timeout", "socket_timeout", "pgbouncer"];

export function remoteServer(url: string): Server {
  const [address, query] = url.split("?");
  const parameters = new URLSearchParams(query);
  for (const name of PRISMA_ONLY) parameters.delete(name);
  const plain = `${address}?${parameters.toString()}`;
  // Without this the two drivers would read `sslmode=require` differently.
  parameters.set("uselibpqcompat", "true");
  return {
    connect: (options) => postgres(plain, options),
    poolConfig: { connectionString: `${address}?${parameters.toString()}` },
    stop: async () => {},
  };
}
