/** What a Postgres server's background processes and its administrator would do: vacuums, checkpoints and backups. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type postgres from "postgres";
import { messageOf } from "../../../../shared/errors.ts";
import { type Backup, listBackups, writeBackup } from "./backups.ts";
import { baseBackup } from "./base-backup.ts";
import { isUsed, trackChanges } from "./changes.ts";
import { type Disk, formatBytes, type Reading, ROOM } from "./disk.ts";
import { databaseFolder } from "./folder.ts";

/**
 * PGlite runs no background process, so nothing vacuums, analyses or checkpoints: left alone, its tables and its
 * write-ahead log grow without end. Each statement holds every call, so new rows are vacuumed before many have gathered.
 * The other thresholds are autovacuum's own.
 */
export async function tidy(sql: postgres.Sql): Promise<void> {
  const tables = await sql<{ schemaname: string; relname: string; needs_vacuum: boolean; needs_analyze: boolean }[]>`
    select schemaname, relname, n_dead_tup > 50 + 0.2 * n_live_tup or n_ins_since_vacuum > 200 as needs_vacuum,
      n_mod_since_analyze > 50 + 0.1 * n_live_tup and relname <> 'pg_statistic' as needs_analyze
    from pg_stat_all_tables where schemaname <> 'pg_toast'`;
  for (const { schemaname, relname, needs_vacuum, needs_analyze } of tables) {
    if (needs_vacuum) await sql`vacuum ${sql.identifier(schemaname, relname)}`.simple();
    if (needs_analyze) await sql`analyze ${sql.identifier(schemaname, relname)}`.simple();
  }
  await sql`checkpoint`.simple();
}

const ROUND_MS = 5_000;
const TIDY_MS = 60_000;
const BACKUP_MS = 3_600_000;
const RETRY_MS = 300_000;
/** Stopping must not wait for an engine that hangs. */
const STOP_MS = 3_000;

export async function createUpkeep(sql: postgres.Sql, dataDir: string, disk: Disk) {
  const changes = await trackChanges(sql, dataDir);
  const stopping = new AbortController();
  let queue: Promise<unknown> = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  let tidiedAt = Date.now();
  let failure: { at: number; reason: string } | undefined;

  /** One thing at a time: a checkpoint would remove the log that a copy needs. */
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = queue.then(() => stopping.signal.throwIfAborted()).then(work);
    queue = done.catch(() => {});
    return done;
  }

  async function* archive(): AsyncGenerator<Buffer> {
    for await (const chunk of baseBackup(sql, databaseFolder(dataDir))) {
      stopping.signal.throwIfAborted();
      yield chunk;
    }
  }

  async function backUp(): Promise<Backup> {
    const backup = await changes.coverBy(() => writeBackup(dataDir, archive()));
    failure = undefined;
    return backup;
  }

  /** By the wall clock, which goes on while a laptop sleeps or is off, and which may be set back. */
  const hasPassed = (ms: number, since: number) => Math.abs(Date.now() - since) >= ms;

  async function isBackupDue(): Promise<boolean> {
    if (failure && !hasPassed(RETRY_MS, failure.at)) return false;
    const [latest] = await listBackups(dataDir);
    if (latest && !hasPassed(BACKUP_MS, latest.at.getTime())) return false;
    return latest ? changes.since(latest) : isUsed(sql);
  }

  async function round(log: Logger): Promise<void> {
    const { free, full } = disk.read();
    if (free < ROOM.engine) return;
    if (hasPassed(TIDY_MS, tidiedAt)) {
      tidiedAt = Date.now();
      // A vacuum needs room, while a checkpoint frees it. One that fails leaves its work for the next.
      await (full ? sql`checkpoint`.simple() : tidy(sql)).catch(() => {});
    }
    try {
      if (full || !(await isBackupDue())) return;
      const { path, bytes } = await backUp();
      log.info({ file: path, bytes }, "made a backup");
    } catch (error) {
      if (stopping.signal.aborted) return;
      if (!failure) log.warn({ err: error }, "cannot make a backup, and will keep trying");
      failure = { at: Date.now(), reason: messageOf(error) };
    }
  }

  const keepUp = (log: Logger) => inTurn(() => round(log));

  return {
    keepUp,
    start(log: Logger): void {
      function report({ free, full }: Reading): void {
        const details = { folder: dataDir, free: formatBytes(free) };
        if (full)
          log.error(details, `the disk is nearly full: writes are refused until ${formatBytes(ROOM.resume)} are free`);
        else log.info(details, "the disk has room again, and writes resume");
      }
      const atStart = disk.read();
      if (atStart.full) report(atStart);
      disk.onChange(report);
      const next = () => {
        timer = setTimeout(() => void keepUp(log).then(next, () => {}), ROUND_MS).unref();
      };
      next();
    },
    backUp: () => inTurn(backUp),
    /** Why the last attempt at a backup failed, if it did. */
    backupFailure: () => failure?.reason,
    withArchive: <T>(use: (chunks: AsyncIterable<Buffer>, stopping: AbortSignal) => Promise<T>) =>
      inTurn(() => use(archive(), stopping.signal)),
    stop(): Promise<unknown> {
      stopping.abort();
      clearTimeout(timer);
      return Promise.race([queue.then(changes.save).catch(() => {}), sleep(STOP_MS, undefined, { ref: false })]);
    },
  };
}
