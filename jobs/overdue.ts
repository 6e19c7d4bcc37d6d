import type { Job } from "../src/core/runtime/queue/job.ts";
import { goalsDue } from "../src/core/store/due.ts";
import { type Backend, recordOverdue } from "../src/core/store/store.ts";

/**
 * A lease or a gate is over once the clock passes its end. These write that into the history even if nobody calls,
 * which wakes peers, redraws boards and takes the buttons off cards.
 */
export function overdueJobs(backend: Backend): Job[] {
  const job = (name: string, column: "leases_due_at" | "gates_due_at"): Job => ({
    name,
    due: () => goalsDue(backend.database.sql, column),
    run: (goal) => recordOverdue(backend, goal),
  });
  return [job("lease-expiry", "leases_due_at"), job("gate-deadline", "gates_due_at")];
}
