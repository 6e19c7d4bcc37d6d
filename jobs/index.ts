import type { Projector } from "../src/core/runtime/projector.ts";
import type { Job } from "../src/core/runtime/queue/job.ts";
import type { Queue } from "../src/core/runtime/queue/start.ts";
import type { Runtime } from "../src/core/runtime/runtime.ts";
import { attachmentRetention } from "./attachment-retention.ts";
import { deliver } from "./deliver.ts";
import { overdueJobs } from "./overdue.ts";
import { quotaTick } from "./quota-tick.ts";
import { retention } from "./retention.ts";

export function coreJobs(runtime: Runtime, projectors: readonly Projector[], enqueue: Queue["enqueue"]): Job[] {
  const deliveries = [...new Set(projectors.map(({ queue }) => queue))].map((name) =>
    deliver(
      runtime,
      name,
      projectors.filter(({ queue }) => queue === name),
      enqueue,
    ),
  );
  return [...overdueJobs(runtime), quotaTick(runtime), retention(runtime), attachmentRetention(runtime), ...deliveries];
}
