import type { Job } from "../src/core/runtime/queue/job.ts";
import { goalsDue } from "../src/core/store/due.ts";
import { type Backend, recordOverdue } from "../src/core/store/store.ts";

/** A lease is dead once the clock passes its end. This writes that into the history, which wakes peers and redraws boards. */
export function leaseExpiry(backend: Backend): Job {
  return {
    name: "lease-expiry",
    due: () => goalsDue(backend.database.sql, "leases_due_at"),
    run: (goal) => recordOverdue(backend, goal),
  };
}
