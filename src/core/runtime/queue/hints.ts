/** The same id is passed on at most this often, however often it is hinted. The first hint is not delayed. */
const GAP_MS = 100;

/** A hint for later than this is dropped: the sweep finds the id when it is due, and nothing waits in memory. */
const HORIZON_MS = 5_000;

export interface PendingJobs {
  add(id: string, delayMs: number): void;
  /** Takes out the hints that wait only for their gap to end. */
  takeReady(): string[];
  stop(): void;
}

/** Turns any number of hints into few batches of distinct ids. */
export function coalesceHints(send: (ids: string[]) => void): PendingJobs {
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
    add(id, delayMs) {
      if (!(delayMs <= HORIZON_MS)) return;
      const at = Math.min(performance.now() + delayMs, wanted.get(id) ?? Number.POSITIVE_INFINITY);
      wanted.set(id, at);
      wakeBy(allowedAt(id, at));
    },
    takeReady: () => take((_id, at) => at <= performance.now()),
    stop: () => clearTimeout(timer),
  };
}
