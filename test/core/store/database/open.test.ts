import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openDatabase } from "../../../../src/core/store/database/open.ts";
import { isUnavailable } from "../../../../src/core/store/database/outage.ts";
import { freshDatabase, hasMode, shiftClock } from "../../../support/database.ts";

for (const mode of ["embedded", "postgres"]) {
  describe.skipIf(!hasMode[mode])(`the ${mode} database`, () => {
    let fresh, database, sql, prisma;
    beforeAll(async () => {
      fresh = await freshDatabase(mode);
      database = await openDatabase(fresh.where);
      ({ sql, prisma } = database);
      await sql`create table counters (id text primary key, n bigint not null default 0)`;
    });
    afterAll(async () => {
      await database.close();
      await fresh.drop();
    });

    const count = async (id) => (await sql`select n from counters where id = ${id}`)[0]?.n;

    test("pipelined transactions of many clients lose no update, beside Prisma's reads", async () => {
      await sql`insert into counters (id) values ('shared')`;
      async function increment() {
        const tx = await sql.reserve();
        const [, [{ n }]] = await Promise.all([
          tx`begin`,
          tx`select n from counters where id = ${"shared"} for update`,
        ]);
        await Promise.all([tx`update counters set n = ${n + 1} where id = ${"shared"}`, tx`commit`]);
        tx.release();
      }
      const read = async (n) => (await prisma.$queryRaw`select ${n}::int as n`)[0].n;
      const numbers = Array.from({ length: 60 }, (_, n) => n);
      const [, echoes] = await Promise.all([Promise.all(numbers.map(increment)), Promise.all(numbers.map(read))]);
      expect(await count("shared")).toBe(60);
      expect(echoes).toEqual(numbers);
    });

    test("an error in a pipeline undoes its transaction and leaves the connection in step", async () => {
      const tx = await sql.reserve();
      for (let round = 0; round < 3; round++) {
        const insert = () => tx`insert into counters (id) values (${"twice"})`;
        const results = await Promise.allSettled([tx`begin`, insert(), insert(), tx`select ${1}::int`, tx`commit`]);
        expect(results.map((result) => result.reason?.code ?? result.value.command)).toEqual([
          "BEGIN",
          "INSERT",
          "23505",
          "25P02",
          "ROLLBACK",
        ]);
        await expect(tx`select nonsense from nowhere where a = ${"b"}`).rejects.toMatchObject({ code: "42P01" });
        await expect(tx.batch([insert(), insert()])).rejects.toMatchObject({ code: "23505" });
        expect(await tx`select ${round}::int as round`).toEqual([{ round }]);
      }
      tx.release();
      expect(await count("twice")).toBeUndefined();
    });

    test("Prisma goes on after its errors, which are not taken for an outage", async () => {
      for (let n = 0; n < 3; n++) {
        const error = await prisma.$queryRaw`select 1 / ${0}::int`.catch((thrown) => thrown);
        expect(error.message).toContain("division by zero");
        expect(isUnavailable(error)).toBe(false);
        expect(await prisma.$queryRaw`select ${n}::int as n`).toEqual([{ n }]);
      }
    });

    test("what a vanished client wrote is undone, and nobody saw it", async () => {
      const tx = await sql.reserve();
      await Promise.all([tx`begin`, tx`insert into counters (id) values (${"vanished"})`]);
      const seen = count("vanished");
      tx.release();
      expect(await seen).toBeUndefined();
      expect(await count("vanished")).toBeUndefined();
    });

    test("a notification reaches a listener", async () => {
      const heard = [];
      await database.listen(
        "news",
        (payload) => heard.push(payload),
        () => heard.push("connected"),
      );
      await database.notify("news", "héllo");
      await expect.poll(() => heard).toEqual(["connected", "héllo"]);
    });

    test("large values and times come back as they went in", async () => {
      const text = "字".repeat(700_000);
      const at = new Date("2030-01-02T03:04:05.678Z");
      expect(await sql`select ${text}::text as text, ${at}::timestamptz as at, ${2 ** 40}::int8 as n`).toEqual([
        { text, at, n: 2 ** 40 },
      ]);
      expect(await prisma.$queryRaw`select ${at}::timestamptz as at`).toEqual([{ at }]);
    });

    test("shifts of the test clock add up", async () => {
      const ahead = async () =>
        (await sql`select extract(epoch from loopgate_now() - clock_timestamp())::int as s`)[0].s;
      expect(await ahead()).toBe(0);
      await shiftClock(sql, 3_600);
      await shiftClock(sql, 60);
      expect(await ahead()).toBe(3_660);
    });
  });
}
