import type { FeatureParts } from "../../core/runtime/feature.ts";
import type { Feature, Service } from "../../core/runtime/service.ts";
import { requireSameOrigin, SECURITY_HEADERS } from "./guard.ts";
import { liveStreams } from "./live.ts";
import { pageRoutes } from "./pages.ts";
import { sessionRoutes } from "./session.ts";

function attach(service: Service): FeatureParts {
  const live = liveStreams(service);
  return {
    routes(app) {
      app.addHook("onRequest", async (_request, reply) => void reply.headers(SECURITY_HEADERS));
      pageRoutes(app);
      void app.register(async (guarded) => {
        guarded.addHook("onRequest", async (request) => requireSameOrigin(request.headers, service.publicUrl()));
        sessionRoutes(guarded, service, live.recheck);
        guarded.get("/console/live", { exposeHeadRoute: false }, live.handle);
      });
    },
    observe({ operation, code }) {
      if (code === "ok" && service.operations.get(operation)?.changesAccess) live.recheck();
    },
  };
}

export const webConsole: Feature = { operations: [], attach };
