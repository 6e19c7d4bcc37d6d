import { readFileSync } from "node:fs";
import type { Module } from "../../core/runtime/feature.ts";
import type { Service } from "../../core/runtime/service.ts";
import { packagePath } from "../../shared/package-root.ts";
import { mcpRoutes } from "./mcp.ts";
import { openApiDocument } from "./openapi.ts";

/** The other ways in that come from the registry. */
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
    },
  };
}
