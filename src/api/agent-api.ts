import { readFileSync } from "node:fs";
import { ADMIN } from "../kernel/model.ts";
import { Refusal } from "../kernel/refusal.ts";
import { MAX_PLAN_BYTES } from "../loopx/plan.ts";
import { packagePath } from "../package-root.ts";
import type { Module } from "../service/module.ts";
import type { Service } from "../service/service.ts";
import { mcpRoutes } from "./mcp.ts";
import { openApiDocument } from "./openapi.ts";
import { answer, bearerToken } from "./operations.ts";

/** The other ways in that come from the registry, and the one operation whose body may be large. */
export function agentApiModule(service: Service): Module {
  const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8")) as { version: string };
  let document: string | undefined;
  return {
    routes(app) {
      mcpRoutes(app, service, version);
      app.get("/openapi.json", async (_request, reply) => {
        document ??= JSON.stringify(openApiDocument(version));
        return reply.type("application/json").send(document);
      });
      app.post("/v1/loopx.import", {
        bodyLimit: MAX_PLAN_BYTES,
        // Before the body is read, so that only the admin can make the service hold that much.
        async onRequest(request) {
          const { kind } = await service.admit(bearerToken(request));
          if (kind !== "admin") throw new Refusal("forbidden", "Only the admin may call loopx.import. Use that token.");
        },
        handler: (request, reply) => answer(service, "loopx.import", ADMIN, request, reply),
      });
    },
  };
}
