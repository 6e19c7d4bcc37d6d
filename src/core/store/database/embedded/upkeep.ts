import type postgres from "postgres";

/**
 * PGlite runs no background process, so nothing vacuums, analyses or checkpoints: left alone, its tables and its
 * write-ahead log grow without end. The thresholds are autovacuum's own.
 */
export async function tidy(sql: postgres.Sql): Promise<void> {
  const tables = await sql<{ schemaname: string; relname: string }[]>`
    select schemaname, relname from pg_stat_all_tables
    where schemaname <> 'pg_toast'
      and (n_dead_tup > 50 + 0.2 * n_live_tup or (n_mod_since_analyze > 50 + 0.1 * n_live_tup and relname <> 'pg_statistic'))`;
  for (const { schemaname, relname } of tables) {
    await sql`vacuum (analyze) ${sql.identifier(schemaname, relname)}`.simple();
  }
  await sql`checkpoint`.simple();
}

const EVERY_MS = 60_000;

export function startUpkeep(sql: postgres.Sql): () => void {
  // A round that fails leaves its work for the next.
  const timer = setInterval(() => void tidy(sql).catch(() => {}), EVERY_MS).unref();
  return () => clearInterval(timer);
}
