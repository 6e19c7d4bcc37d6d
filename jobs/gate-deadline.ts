import type { Job } from "../src/core/runtime/queue/job.ts";
import { goalsDue } from "../src/core/store/due.ts";
import { type Backend, recordOverdue } from "../src/core/store/store.ts";

/** Records that gates have expired, so that their cards lose their buttons even if nobody calls. */
export function gateDeadline(backend: Backend): Job {
  return {
    name: "gate-deadline",
    due: () => goalsDue(backend.database.sql, "gates_due_at"),
    run: (goal) => recordOverdue(backend, goal),
  };
}
