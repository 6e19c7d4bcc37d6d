import type { Job } from "../src/queue/job.ts";
import { goalsDue } from "../src/store/due.ts";
import { type Backend, recordOverdue } from "../src/store/store.ts";

/** Records that gates have expired, so that their cards lose their buttons even if nobody calls. */
export function gateDeadline(backend: Backend): Job {
  return {
    name: "gate-deadline",
    due: () => goalsDue(backend.database.sql, "gates_due_at"),
    run: (goal) => recordOverdue(backend, goal),
  };
}
