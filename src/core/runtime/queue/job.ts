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
