import { adminOnly, type Feature } from "../../core/runtime/service.ts";
import { backupRoutes } from "./routes.ts";

/** Exports all of a service's data, and imports it into an empty one. */
export const backup: Feature = {
  operations: [],
  attach: (service) => ({
    routes: (app) => backupRoutes(adminOnly(app, service), service.database, service.settings.dataDir),
  }),
};
