/** One kind of background work. Postgres says what is due; the queue only carries ids to the workers. */
export interface Job {
  name: string;
  /** The ids that are due now: a bounded number, the most urgent first. */
  due(): Promise<string[]>;
  /** Must be safe to run twice, late, or when nothing is due. If it throws, the next sweep tries again. */
  run(id: string): Promise<void>;
  /** How many ids one process runs at once. */
  concurrency?: number;
}

export const DEFAULT_CONCURRENCY = 4;

export interface Log {
  warn(details: object, message: string): void;
  error(details: object, message: string): void;
}

/** Runs one kind of job in this process, never the same id twice at once. */
export interface JobRunner {
  /** Never rejects. Asked for an id that is running, it returns at once, and that id runs once more afterwards. */
  run(id: string): Promise<void>;
  running: ReadonlyMap<string, Promise<void>>;
}

export function createJobRunner(job: Job, onError: (error: unknown, id: string) => void): JobRunner {
  const running = new Map<string, Promise<void>>();
  const again = new Set<string>();

  async function repeat(id: string): Promise<void> {
    do {
      await Promise.resolve()
        .then(() => job.run(id))
        .catch((error: unknown) => onError(error, id));
    } while (again.delete(id));
    running.delete(id);
  }

  return {
    running,
    async run(id) {
      if (running.has(id)) return void again.add(id);
      const done = repeat(id);
      running.set(id, done);
      await done;
    },
  };
}
