import { readFileSync } from "node:fs";
import { packagePath } from "../package-root.ts";
import type { Module } from "../service/module.ts";
import type { Service } from "../service/service.ts";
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
