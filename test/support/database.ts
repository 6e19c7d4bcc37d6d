import { randomBytes } from "node:crypto";
import { cpSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import postgres from "postgres";

export type Mode = "embedded" | "postgres" | "redis";

const { TEST_POSTGRES_URL: postgresUrl = "", TEST_REDIS_URL: redisUrl = "" } = process.env;

export const hasPostgres = postgresUrl !== "";
/** Redis is of use only beside Postgres. */
export const hasRedis = hasPostgres && redisUrl !== "";

/** For `describe.skipIf(!hasMode[mode])`. */
export const hasMode: Record<Mode, boolean> = { embedded: true, postgres: hasPostgres, redis: hasRedis };
export const MODES: Mode[] = ["embedded", "postgres", "redis"];

export interface FreshDatabase {
  /** The settings that select it: `LOOPGATE_DATA_DIR` and, by mode, `DATABASE_URL` and `REDIS_URL`. */
  env: Record<string, string>;
  /** The same, for `openDatabase`. */
  where: { url: string } | { dataDir: string };
  drop(): Promise<void>;
}

async function administer(statement: string): Promise<void> {
  const sql = postgres(postgresUrl, { max: 1, onnotice: () => {} });
  await sql.unsafe(statement).finally(() => sql.end());
}

/** An empty, migrated database of its own. The default is Postgres where it is installed, as it starts fastest. */
export async function freshDatabase(mode: Mode = hasPostgres ? "postgres" : "embedded"): Promise<FreshDatabase> {
  if (!hasMode[mode])
    throw new Error(`Mode ${mode} needs a server that is not installed. Skip with hasPostgres or hasRedis.`);
  const dataDir = await mkdtemp(join(tmpdir(), "loopgate-data-"));
  const removeFolder = () => rm(dataDir, { recursive: true, force: true });
  if (mode === "embedded") {
    const { embeddedTemplate } = await import("./template.ts");
    cpSync(await embeddedTemplate(), dataDir, { recursive: true });
    return { env: { LOOPGATE_DATA_DIR: dataDir }, where: { dataDir }, drop: removeFolder };
  }
  const name = `test_${randomBytes(6).toString("hex")}`;
  await administer(`create database ${name} template template`);
  const url = new URL(name, postgresUrl).href;
  return {
    env: { LOOPGATE_DATA_DIR: dataDir, DATABASE_URL: url, ...(mode === "redis" && { REDIS_URL: redisUrl }) },
    where: { url },
    drop: () => administer(`drop database if exists ${name} with (force)`).then(removeFolder),
  };
}

/** Moves `loopgate_now()` on by `seconds`, for every process on this database. The offset is kept in its comment. */
export async function shiftClock(sql: postgres.Sql, seconds: number): Promise<void> {
  await sql.begin(async (tx) => {
    await tx`select pg_advisory_xact_lock(hashtext('test clock'))`;
    const [clock] = await tx<[{ shift: string | null; stable: boolean }]>`
      select obj_description(oid, 'pg_proc') as shift, provolatile = 's' as stable
      from pg_proc where proname = 'loopgate_now'`;
    const shift = (Number(clock.shift) || 0) + seconds;
    await tx.unsafe(`
      create or replace function loopgate_now() returns timestamptz language sql ${clock.stable ? "stable" : "volatile"}
      as $$ select date_trunc('milliseconds', clock_timestamp() + make_interval(secs => ${shift})) $$;
      comment on function loopgate_now() is '${shift}'`);
  });
}
