import { readFileSync } from "node:fs";
import type { FeatureParts } from "../../core/runtime/feature.ts";
import type { Feature, Service } from "../../core/runtime/service.ts";
import { packagePath } from "../../shared/package-root.ts";
import { mcpRoutes } from "./mcp.ts";
import { openApiDocument } from "./openapi.ts";

/** The other ways in that come from the registry. */
function attach(service: Service): FeatureParts {
  const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8")) as { version: string };
  let document: string | undefined;
  return {
    routes(app) {
      mcpRoutes(app, service, version);
      app.get("/openapi.json", async (_request, reply) => {
        document ??= JSON.stringify(openApiDocument([...service.operations.values()], version));
        return reply.type("application/json").send(document);
      });
    },
  };
}

export const agentApi: Feature = { operations: [], attach };
