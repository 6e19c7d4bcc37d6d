import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { POOL } from "../../../src/core/store/database/limits.ts";
import { openDatabase } from "../../../src/core/store/database/open.ts";
import { isUnavailable } from "../../../src/core/store/database/outage.ts";
import { hasPostgres } from "../../support/database.ts";
import { startPostgres } from "../../support/servers.ts";

const verdict = (work) =>
  work.then(
    () => "worked",
    (error) => (isUnavailable(error) ? "unavailable" : error),
  );

describe.skipIf(!hasPostgres)("when Postgres goes away", () => {
  let server, database;
  beforeAll(async () => {
    server = await startPostgres();
    database = await openDatabase({ url: server.url });
  });
  afterAll(async () => {
    await database.close();
    await server.remove();
  });

  test.each([
    ["stops", "INT"],
    ["crashes", "QUIT"],
  ])("and %s, every call fails as unavailable, and all works again without a restart", async (channel, signal) => {
    const { sql, prisma } = database;
    let connections = 0;
    const heard = [];
    await database.listen(
      channel,
      (payload) => heard.push(payload),
      () => connections++,
    );
    const reserveAll = () => Promise.all(Array.from({ length: POOL.commands }, () => sql.reserve()));
    const [busy, ...idle] = await reserveAll();
    await Promise.all(idle.map((tx) => tx`begin`));
    const interrupted = [busy`begin`, busy`select pg_sleep(60)`, busy`commit`].map(verdict).slice(1);
    interrupted.push(verdict(prisma.$executeRaw`select pg_sleep(60)`));
    await expect
      .poll(() => prisma.$queryRaw`select 1 from pg_stat_activity where wait_event = 'PgSleep'`)
      .toHaveLength(2);

    await server.stop(signal);
    const refused = [
      ...idle.map((tx) => tx`commit`),
      sql.reserve(),
      sql`select 1`,
      prisma.$queryRaw`select 1`,
      prisma.goal.count(),
    ].map(verdict);
    expect(new Set(await Promise.all([...interrupted, ...refused]))).toEqual(new Set(["unavailable"]));
    for (const tx of [busy, ...idle]) tx.release();

    await server.start();
    await expect.poll(() => verdict(sql`select 1`)).toBe("worked");
    for (const tx of await reserveAll()) tx.release();
    expect(await verdict(prisma.$queryRaw`select 1`)).toBe("worked");
    await expect.poll(() => connections).toBe(2);
    await database.notify(channel, "back");
    await expect.poll(() => heard).toEqual(["back"]);
  });

  test("a lock that cannot be had counts as unavailable; a fault of ours does not", async () => {
    const { sql } = database;
    await sql.begin(async (holder) => {
      await holder`lock table _prisma_migrations`;
      expect(await verdict(sql.begin((tx) => tx`lock table _prisma_migrations nowait`))).toBe("unavailable");
    });
    expect(await verdict(sql`select 1 / 0`)).toMatchObject({ code: "22012" });
  });
});
