import type { Job } from "../../core/runtime/queue/job.ts";
import type { Feature, Service } from "../../core/runtime/service.ts";
import { githubOperations } from "./operations.ts";
import { tellNewMonitors } from "./reports.ts";
import { githubRoute } from "./route.ts";
import { deleteOldRows, hasOldRows } from "./sql.ts";

function retention({ database: { sql } }: Service): Job {
  return {
    name: "github-retention",
    concurrency: 1,
    due: async () => ((await hasOldRows(sql)) ? ["all"] : []),
    run: () => deleteOldRows(sql),
  };
}

/** GitHub's webhooks: pushes move refs, checks and reviews become evidence, and labelled issues start lanes. */
export const github: Feature<typeof githubOperations> = {
  operations: githubOperations,
  attach: (service) => ({
    reactions: [tellNewMonitors],
    jobs: service.settings.githubWebhookSecret ? [retention(service)] : [],
    routes: (app) => githubRoute(app, service),
  }),
};
