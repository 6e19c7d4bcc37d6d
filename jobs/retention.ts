import type { Job } from "../src/core/runtime/queue/job.ts";
import { deleteExpiredRows, hasExpiredRows } from "../src/core/store/due.ts";
import type { Backend } from "../src/core/store/store.ts";

/** Deletes old idempotency keys, sessions and sign-in links. History is never deleted. */
export function retention({ database }: Backend): Job {
  return {
    name: "retention",
    concurrency: 1,
    due: async () => ((await hasExpiredRows(database.sql)) ? ["all"] : []),
    run: () => deleteExpiredRows(database.sql),
  };
}
