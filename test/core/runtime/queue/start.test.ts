import { spawn } from "node:child_process";
import { once } from "node:events";
import { Redis } from "ioredis";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startQueue } from "../../../../src/core/runtime/queue/start.ts";
import { openDatabase } from "../../../../src/core/store/database/open.ts";
import { freshDatabase, hasMode, hasRedis, MODES } from "../../../support/database.ts";
import { startRedis } from "../../../support/servers.ts";

/** A job whose state is in memory: an id is due from when it is added until it has run. */
function memoryJob(name, work = async () => {}) {
  const pending = new Set();
  const ran = [];
  async function run(id) {
    ran.push(id);
    await work(id);
    pending.delete(id);
  }
  return { name, pending, ran, run, due: async () => [...pending], concurrency: 2 };
}

function latch() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  onTestFinished(() => open());
  return { open, opened };
}

async function open(mode) {
  const fresh = await freshDatabase(mode);
  const database = await openDatabase(fresh.where);
  return { ...fresh, database, redisUrl: fresh.env.REDIS_URL, close: () => database.close().then(fresh.drop) };
}

async function start({ database, redisUrl }, jobs, work = true) {
  const errors = [];
  const queue = await startQueue({
    database,
    redisUrl,
    jobs,
    work,
    log: { warn() {}, error: (line) => errors.push(line) },
  });
  onTestFinished(() => queue.close());
  return { ...queue, errors };
}

for (const mode of MODES) {
  describe.skipIf(!hasMode[mode])(`jobs in ${mode} mode`, () => {
    let place;
    beforeAll(async () => void (place = await open(mode)));
    afterAll(() => place.close());

    test("a burst of hints from a process that does no work is one run in one that does", async () => {
      const [idle, job] = [memoryJob("burst"), memoryJob("burst")];
      const producer = await start(place, [idle], false);
      for (let n = 0; n < 1_000; n++) producer.enqueue("burst", "goal:1");
      await expect.poll(() => producer.depth()).toEqual({ burst: 1 });
      producer.enqueue("burst", "goal:1");
      producer.enqueue("burst", "42", 150);
      await expect.poll(() => producer.depth()).toEqual({ burst: 2 });
      const worker = await start(place, [job]);
      await worker.drain();
      expect([job.ran.toSorted(), idle.ran]).toEqual([["42", "goal:1"], []]);
      expect(await worker.depth()).toEqual({ burst: 0 });
    });

    test("what is due runs with no hint, and again after it fails", async () => {
      const job = memoryJob("flaky", async () => {
        if (job.ran.length === 1) throw new Error("first try");
      });
      job.pending.add("a");
      const queue = await start(place, [job]);
      await expect.poll(() => job.pending.size).toBe(0);
      expect(queue.errors).toMatchObject([{ job: "flaky", id: "a" }]);
    });

    test("a slow kind holds up no other, and a hint during a run is not lost", async () => {
      const { open, opened } = latch();
      const [slow, quick] = [memoryJob("slow", () => opened), memoryJob("quick")];
      const queue = await start(place, [slow, quick]);
      for (const id of "abcdef") queue.enqueue("slow", id);
      await expect.poll(() => slow.ran).toHaveLength(2);
      queue.enqueue("slow", slow.ran[0]);
      queue.enqueue("quick", "z");
      await expect.poll(() => quick.ran).toEqual(["z"]);
      expect(slow.ran).toHaveLength(2);
      open();
      await queue.drain();
      expect(slow.ran).toHaveLength(7);
    });

    test("closing waits for a running job", async () => {
      const { open, opened } = latch();
      const job = memoryJob("closing", () => opened);
      job.pending.add("a");
      const queue = await start(place, [job]);
      await expect.poll(() => job.ran).toEqual(["a"]);
      setTimeout(open, 100);
      await queue.close();
      expect(job.pending.size).toBe(0);
    });
  });
}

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
