import { Refusal } from "../../core/kernel/refusal.ts";
import type { Module } from "../../core/runtime/feature.ts";
import type { Service } from "../../core/runtime/service.ts";
import { bearerToken } from "../../server/http/operations.ts";
import { createMetrics } from "../../server/metrics.ts";
import { backupRoutes } from "./routes.ts";

/** What only the admin uses: metrics, export and import. */
export function operatorModule(service: Service): Module {
  const { database, settings } = service;
  const metrics = createMetrics();
  return {
    observe: metrics.observe,
    routes(app) {
      app.addHook("onRequest", async (request) => {
        const { kind } = await service.admit(bearerToken(request));
        if (kind !== "admin") throw new Refusal("forbidden", "Only the admin may do this. Use the admin's token.");
      });
      app.get("/metrics", async (_request, reply) =>
        reply.type("text/plain; version=0.0.4; charset=utf-8").send(await metrics.render(database, service.queue())),
      );
      backupRoutes(app, database, settings.dataDir);
    },
  };
}
