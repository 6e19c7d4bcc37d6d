import { onTestFinished } from "vitest";
import { startQueue } from "../../../../src/core/runtime/queue/start.ts";
import { openDatabase } from "../../../../src/core/store/database/open.ts";
import { freshDatabase } from "../../../support/database.ts";

/** A job whose state is in memory: an id is due from when it is added until it has run. */
export function memoryJob(name, work = async () => {}) {
  const pending = new Set();
  const ran = [];
  async function run(id) {
    ran.push(id);
    await work(id);
    pending.delete(id);
  }
  return { name, pending, ran, run, due: async () => [...pending], concurrency: 2 };
}

export async function open(mode) {
  const fresh = await freshDatabase(mode);
  const database = await openDatabase(fresh.where);
  return { ...fresh, database, redisUrl: fresh.env.REDIS_URL, close: () => database.close().then(fresh.drop) };
}

export async function start({ database, redisUrl }, jobs, work = true) {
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
