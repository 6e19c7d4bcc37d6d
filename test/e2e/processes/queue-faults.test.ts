import { spawn } from "node:child_process";
import { once } from "node:events";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test } from "vitest";
import { memoryJob, open, start } from "../../core/runtime/queue/support.ts";
import { hasRedis } from "../../support/database.ts";
import { startRedis } from "../../support/servers.ts";

const HANGING_WORKER = `
  import { startQueue } from "./src/core/runtime/queue/start.ts";
  import { openDatabase } from "./src/core/store/database/open.ts";
  const job = { name: "held", due: async () => ["a"], run: () => new Promise(() => console.log("running")) };
  const database = await openDatabase({ url: process.env.DATABASE_URL });
  await startQueue({ database, redisUrl: process.env.REDIS_URL, jobs: [job], work: true, log: console });`;

describe.skipIf(!hasRedis)("faults", () => {
  async function openForTest(mode) {
    const place = await open(mode);
    onTestFinished(place.close);
    return place;
  }

  test.each(["postgres", "redis"])("an id that a killed process was running is run by another (%s)", async (mode) => {
    const place = await openForTest(mode);
    const child = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "--eval", HANGING_WORKER], {
      env: place.env,
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    await once(child.stdout, "data");
    child.kill("SIGKILL");
    const job = memoryJob("held");
    job.pending.add("a");
    await start(place, [job]);
    await expect.poll(() => job.pending.size).toBe(0);
  });

  test("workers on Postgres listen again after their connection is lost", async () => {
    const place = await openForTest("postgres");
    const { sql } = place.database;
    await start(place, [memoryJob("one"), memoryJob("other")]);
    const listeners = () =>
      sql`select pid from pg_stat_activity where datname = current_database() and query ~ '(^|\n)LISTEN'`;
    await expect.poll(listeners).toHaveLength(1);
    const [lost] = await listeners();
    await sql`select pg_terminate_backend(${lost.pid}::int, 10000)`;
    await expect.poll(listeners).toHaveLength(1);
  });

  test("deployments that share a Redis never take each other's jobs", async () => {
    const [ours, theirs] = [memoryJob("same"), memoryJob("same")];
    const producer = await start(await openForTest("redis"), [ours], false);
    const stranger = await start(await openForTest("redis"), [theirs]);
    producer.enqueue("same", "ours");
    await expect.poll(() => producer.depth()).toEqual({ same: 1 });
    await stranger.drain();
    expect(theirs.ran).toEqual([]);
  });

  test("jobs run while Redis is stopped or after it is flushed, and go through it again once it is back", async () => {
    const redis = await startRedis();
    onTestFinished(redis.remove);
    const place = { ...(await openForTest("postgres")), redisUrl: redis.url };
    await redis.stop();
    const job = memoryJob("sturdy");
    const [worker, producer] = [await start(place, [job]), await start(place, [job], false)];
    const flush = async () => {
      const client = new Redis(redis.url);
      await client.flushall().finally(() => client.disconnect());
    };
    for (const fault of [async () => {}, redis.start, flush, () => redis.stop("KILL"), redis.start]) {
      await fault();
      job.pending.add("due");
      producer.enqueue("sturdy", "hint");
      await worker.sweep();
      await expect.poll(() => job.pending.size).toBe(0);
    }
    await expect.poll(() => (producer.enqueue("sturdy", "through redis"), job.ran)).toContain("through redis");
  });
});
