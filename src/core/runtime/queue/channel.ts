import type { Broker } from "./broker.ts";
import { coalesceHints } from "./hints.ts";
import { createJobRunner, DEFAULT_CONCURRENCY, type Job } from "./job.ts";
import type { Report } from "./report.ts";

/** One kind of job with a queue and a worker of its own, so that a slow kind holds up no other. */
export type Channel = ReturnType<typeof openChannel>;

export function openChannel(job: Job, { broker, work, report }: { broker: Broker; work: boolean; report: Report }) {
  const concurrency = job.concurrency ?? DEFAULT_CONCURRENCY;
  const runner = createJobRunner(job, (error, id) => report.job(job.name, error, id));
  const queue = broker.queue(job.name);
  const sending = new Set<Promise<void>>();
  const hints = coalesceHints((ids) => void send(ids));
  const worker = work ? broker.worker(job.name, ({ data }) => take(data.id), concurrency) : undefined;
  let stopped = false;

  async function take(id: string): Promise<void> {
    // An id is deduplicated only while it waits. A change during the run queues it anew, and so does the sweep if
    // this process dies.
    await queue.removeDeduplicationKey(id).catch(report.broker);
    if (!stopped) await runner.run(id);
  }

  /** While the broker is away a worker does what it has room for by itself. The rest stays due. */
  function runHere(ids: string[]): void {
    if (!work || stopped) return;
    for (const id of ids) if (runner.running.size < concurrency) void runner.run(id);
  }

  async function add(ids: string[]): Promise<void> {
    if (!broker.reachable()) return runHere(ids);
    try {
      await queue.addBulk(ids.map((id) => ({ name: job.name, data: { id }, opts: { deduplication: { id } } })));
    } catch (error) {
      report.broker(error);
      runHere(ids);
    }
  }

  async function send(ids: string[]): Promise<void> {
    if (ids.length === 0 || stopped) return;
    const sent = add(ids);
    sending.add(sent);
    await sent.finally(() => sending.delete(sent));
  }

  const dueAndIdle = async () => (await job.due()).filter((id) => !runner.running.has(id));

  async function depth(): Promise<number> {
    if (!broker.reachable()) return runner.running.size;
    const counts = await queue.getJobCounts("waiting", "active");
    return (counts.waiting ?? 0) + (counts.active ?? 0);
  }

  return {
    name: job.name,
    depth,
    hint(id: string, delayMs: number): void {
      if (!stopped) hints.add(id, delayMs);
    },
    sweep: async () => send(await dueAndIdle()),
    /** Starts all that is due or hinted, even in a process that does no work otherwise, and returns those ids. */
    async push(): Promise<string[]> {
      const ids = [...new Set([...(await dueAndIdle()), ...hints.takeReady()])];
      if (work) await send(ids);
      else for (const id of ids) await runner.run(id);
      return ids;
    },
    busy: async () => sending.size > 0 || (work && (await depth()) > 0) || runner.running.size > 0,
    /** Takes no more work, and resolves when what is running has ended. */
    async stop(): Promise<void> {
      stopped = true;
      hints.stop();
      await Promise.all([...runner.running.values(), ...sending]);
    },
    async close(force: boolean): Promise<void> {
      await Promise.allSettled([worker?.close(force), queue.close()]);
    },
  };
}
