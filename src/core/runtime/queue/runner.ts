import type { Job } from "./job.ts";

/** Runs one kind of job in this process, never the same id twice at once. */
export interface Runner {
  /** Never rejects. Asked for an id that is running, it returns at once, and that id runs once more afterwards. */
  run(id: string): Promise<void>;
  running: ReadonlyMap<string, Promise<void>>;
}

export function createRunner(job: Job, onError: (error: unknown, id: string) => void): Runner {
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
