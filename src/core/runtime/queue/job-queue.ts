/** One kind of job's queue and worker, and how requests for it are gathered into batches. */
import type { Broker } from "./broker.ts";
import { createJobRunner, DEFAULT_CONCURRENCY, type FailureLog, type Job } from "./job.ts";

/** One kind of job with a queue and a worker of its own, so that a slow kind holds up no other. */
export type JobQueue = ReturnType<typeof openJobQueue>;

export function openJobQueue(
  job: Job,
  { broker, work, report }: { broker: Broker; work: boolean; report: FailureLog },
) {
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

/** The same id is passed on at most this often, however often it is hinted. The first hint is not delayed. */
const GAP_MS = 100;

/** A hint for later than this is dropped: the sweep finds the id when it is due, and nothing waits in memory. */
const HORIZON_MS = 5_000;

/** Turns any number of hints into few batches of distinct ids. */
function coalesceHints(send: (ids: string[]) => void) {
  const wanted = new Map<string, number>();
  const lastSent = new Map<string, number>();
  let timer: NodeJS.Timeout | undefined;
  let wakeAt = Number.POSITIVE_INFINITY;

  const allowedAt = (id: string, at: number) => Math.max(at, (lastSent.get(id) ?? -GAP_MS) + GAP_MS);

  function wakeBy(time: number): void {
    if (time >= wakeAt) return;
    clearTimeout(timer);
    wakeAt = time;
    timer = setTimeout(flush, Math.max(0, Math.ceil(time - performance.now())));
  }

  function take(isReady: (id: string, at: number) => boolean): string[] {
    const ids = [...wanted].filter(([id, at]) => isReady(id, at)).map(([id]) => id);
    for (const id of ids) wanted.delete(id);
    return ids;
  }

  function flush(): void {
    const now = performance.now();
    wakeAt = Number.POSITIVE_INFINITY;
    for (const [id, at] of lastSent) if (at + GAP_MS <= now) lastSent.delete(id);
    const ids = take((id, at) => allowedAt(id, at) <= now);
    for (const id of ids) lastSent.set(id, now);
    for (const [id, at] of wanted) wakeBy(allowedAt(id, at));
    if (ids.length > 0) send(ids);
  }

  return {
    add(id: string, delayMs: number): void {
      if (!(delayMs <= HORIZON_MS)) return;
      const at = Math.min(performance.now() + delayMs, wanted.get(id) ?? Number.POSITIVE_INFINITY);
      wanted.set(id, at);
      wakeBy(allowedAt(id, at));
    },
    /** Takes out the hints that wait only for their gap to end. */
    takeReady: () => take((_id, at) => at <= performance.now()),
    stop: () => clearTimeout(timer),
  };
}
