import { PrismaPg } from "@prisma/adapter-pg";
import type pg from "pg";
import type postgres from "postgres";
import { StartupError } from "../../../shared/errors.ts";
import { PrismaClient } from "../generated/client.ts";
import { POOL } from "./limits.ts";
import { migrate } from "./migrate.ts";
import { commandPool, driverPool, longTransaction } from "./pools.ts";
import { remoteServer, type Server } from "./server.ts";

export interface Database {
  mode: "embedded" | "postgres";
  /** For commands. `int8` comes back as a number. */
  sql: postgres.Sql;
  /** For reads outside a command. */
  prisma: PrismaClient;
  /** `onConnect` runs now and after each reconnection, when messages may have been missed. */
  listen(channel: string, onMessage: (payload: string) => void, onConnect: () => void): Promise<void>;
  notify(channel: string, payload: string): Promise<void>;
  /** A transaction on a connection of its own, with no limit on its time: for export and import. */
  longTransaction<T>(mode: string, work: (tx: postgres.TransactionSql) => Promise<T>): Promise<T>;
  /** A pool on BullMQ's own schema, with one connection to spare for its LISTEN. The caller ends it. */
  openJobPool(): pg.Pool;
  /** The same for every process on this database, and different for any other database. */
  identity(): Promise<string>;
  close(): Promise<void>;
}

/** Connects to Postgres, or starts the embedded one, and brings its schema up to date. */
export async function openDatabase(where: { url: string } | { dataDir: string }): Promise<Database> {
  const mode = "url" in where ? "postgres" : "embedded";
  const server = "url" in where ? remoteServer(where.url) : await embeddedServer(where.dataDir);
  try {
    await migrate(server);
  } catch (error) {
    await server.stop();
    throw mode === "postgres" ? explain(error) : error;
  }

  const sql = commandPool(server);
  const reads = driverPool(server, { max: POOL.reads, schema: "public" });
  const prisma = new PrismaClient({ adapter: new PrismaPg(reads, { disposeExternalPool: false }) });
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    await Promise.allSettled([sql.end({ timeout: 5 }), prisma.$disconnect().then(() => reads.end())]);
    await server.stop();
  }

  return {
    mode,
    sql,
    prisma,
    listen: async (channel, onMessage, onConnect) => {
      await sql.listen(channel, onMessage, onConnect);
    },
    notify: async (channel, payload) => {
      await sql.notify(channel, payload);
    },
    longTransaction: (mode, work) => longTransaction(server, mode, work),
    openJobPool: () => driverPool(server, { max: POOL.jobs + 1, schema: "bullmq" }),
    async identity() {
      const [row] = await sql<[{ identity: string }]>`
        select system_identifier || '-' || oid as identity
        from pg_control_system(), pg_database where datname = current_database()`;
      return row.identity;
    },
    close: () => (closing ??= close()),
  };
}

async function embeddedServer(dataDir: string): Promise<Server> {
  const { startEmbedded } = await import("./embedded/start.ts");
  return startEmbedded(dataDir);
}

function explain(error: unknown): unknown {
  if (error instanceof StartupError || !(error instanceof Error)) return error;
  const reason = error.message || (error as NodeJS.ErrnoException).code;
  return new StartupError(`Cannot use the database at DATABASE_URL: ${reason}. Check the URL and the server.`, {
    cause: error,
  });
}
