import type { Job } from "../src/core/runtime/queue/job.ts";
import { goalsWithDueAttachments, removeUnneeded } from "../src/core/store/retention.ts";
import { type Backend, serviceStore } from "../src/core/store/store.ts";

/** Removes a goal's old files, and what a process that died has left of an upload. */
export function attachmentRetention(backend: Backend): Job {
  return {
    name: "attachment-retention",
    concurrency: 1,
    due: () => goalsWithDueAttachments(backend.database.sql),
    async run(goal) {
      await serviceStore(backend).change((tx) => removeUnneeded(tx, goal));
    },
  };
}
