import { cp, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { schemaDiff } from "../../../../scripts/db/schema-diff.ts";
import { startEmbedded } from "../../../../src/core/store/database/embedded/start.ts";
import { migrate, readMigrations } from "../../../../src/core/store/database/migrate.ts";
import { openDatabase } from "../../../../src/core/store/database/open.ts";
import { remoteServer } from "../../../../src/core/store/database/server.ts";
import { packagePath } from "../../../../src/shared/package-root.ts";
import { freshDatabase, hasPostgres } from "../../../support/database.ts";

async function migratedServer() {
  const { where, drop } = await freshDatabase();
  const server = where.url ? remoteServer(where.url) : await startEmbedded(where.dataDir);
  const sql = server.connect({ onnotice: () => {} });
  onTestFinished(() =>
    sql
      .end()
      .then(() => server.stop())
      .then(drop),
  );
  return { server, sql, where };
}

test("the migrations lead to exactly the Prisma schema, and a change to it would show", async () => {
  const { server } = await migratedServer();
  expect(await schemaDiff(server), "Add what `npm run -s db:diff` prints as a migration").toBe("");

  const changed = await mkdtemp(join(tmpdir(), "loopgate-schema-"));
  onTestFinished(() => rm(changed, { recursive: true }));
  await cp(packagePath("prisma"), changed, { recursive: true });
  await writeFile(join(changed, "extra.prisma"), "model Extra {\n  id String @id\n}\n");
  expect(await schemaDiff(server, changed)).toContain('CREATE TABLE "Extra"');
});

describe.skipIf(!hasPostgres)("on Postgres", () => {
  test("start-ups at the same moment migrate once", async () => {
    const { server, sql } = await migratedServer();
    await sql.unsafe("drop schema public cascade; create schema public");
    const names = readMigrations().map(({ name }) => name);
    const applied = await Promise.all([1, 2, 3, 4, 5].map(() => migrate(server)));
    expect(applied.filter((list) => list.length > 0)).toEqual([names]);
    expect(await sql`select 1 from _prisma_migrations`).toHaveLength(names.length);
  });

  test("0.1.0's evidence gets its source, and its turns keep what they reported", async () => {
    const { server, sql } = await migratedServer();
    await sql.unsafe("drop schema public cascade; create schema public");
    await migrate(
      server,
      readMigrations().filter(({ name }) => name < "0006"),
    );
    await sql.unsafe(`
      insert into event (goal, seq, type, actor, actor_kind, at, data)
      values ('g', 1, 'evidence.added', 'github', 'service', now(), '{}'),
        ('g', 2, 'evidence.added', 'github', 'person', now(), '{}');
      insert into evidence (goal, seq, todo, kind, summary, passed, epoch, fingerprint, at)
      select 'g', seq, 't', 'github:check:tests', 'It passed', true, 1, 'f', now() from event;
      insert into turn (id, goal, seq, todo, agent, kind, fence, resumed, goal_revision, objective_changed, began_at,
        usd, tokens, usd_reported, tokens_reported, evidence_count, new_evidence, follow_ups)
      values ('u', 'g', 3, 't', 'a', 'work', 1, false, 1, false, now(), 5, 100, true, false, 0, false, false)`);
    await migrate(server);
    expect(await sql`select source from evidence order by seq`).toEqual([{ source: "github" }, { source: "agent" }]);
    expect(await sql`select reported_usd::int, reported_tokens, tokens::int from turn`).toEqual([
      { reported_usd: 5, reported_tokens: null, tokens: 100 },
    ]);
  });

  test("a migration that fails leaves nothing behind", async () => {
    const { server, sql } = await migratedServer();
    const broken = { name: "9999_broken", script: "create table half (id int); select 1 / 0" };
    await expect(migrate(server, [...readMigrations(), broken])).rejects.toThrow(/division by zero/);
    expect(await sql`select to_regclass('half') as half`).toEqual([{ half: null }]);
    expect(await migrate(server)).toEqual([]);
  });

  test("an older build refuses a newer database", async () => {
    const { server, where } = await migratedServer();
    await migrate(server, [...readMigrations(), { name: "9999_future", script: "create table future (id int)" }]);
    await expect(openDatabase(where)).rejects.toThrow(/newer than this build.*9999_future/);
  });

  test("a URL written for Prisma works, and one for a missing database is named", async () => {
    const { where } = await migratedServer();
    const { prisma, close } = await openDatabase({
      url: `${where.url}?schema=public&connection_limit=5&sslmode=disable`,
    });
    expect(await prisma.$queryRaw`select 1 as one`).toEqual([{ one: 1 }]);
    await close();
    await expect(openDatabase({ url: `${where.url}_missing` })).rejects.toThrow(/DATABASE_URL.*does not exist/);
  });
});
