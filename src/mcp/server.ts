import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { requires } from "../agent/cli/manifest/schema.ts";
import type { OperationEntry } from "../agent/cli/manifest/types.ts";
import { isLoopgateError, LoopgateError, messageOf } from "../client/errors.ts";
import { nextStep } from "./next-steps.ts";
import { agentOperations, INSTRUCTIONS, LONGEST_WAIT_SECONDS, toolName, toolOf } from "./tools.ts";

/** How the tools reach the service: over HTTP from stdio, in process from `/mcp`. Refusals are `LoopgateError`s. */
export interface Backend {
  call(operation: string, input: Record<string, unknown>, signal: AbortSignal): Promise<unknown>;
  /** The goal of a call that names none. */
  goal(): Promise<string>;
}

const DEADLINE_MS = 49_000;

/** The tool list is worked out once; the result makes a server for each connection. */
export function mcpServers(operations: OperationEntry[], version: string): (backend: Backend) => Server {
  const byTool = new Map(agentOperations(operations).map((operation) => [toolName(operation.name), operation]));
  const tools = [...byTool.values()].map(toolOf);

  return (backend) => {
    const server = new Server(
      { name: "loopgate", version },
      { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
    );
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
      const deadline = AbortSignal.timeout(DEADLINE_MS);
      try {
        const operation = byTool.get(params.name);
        if (!operation) throw new LoopgateError("forbidden", `An agent has no tool ${params.name}.`, 403);
        const input = { ...params.arguments };
        if (requires(operation.input, "goal")) input.goal ??= await backend.goal();
        if (typeof input.wait_seconds === "number")
          input.wait_seconds = Math.min(input.wait_seconds, LONGEST_WAIT_SECONDS);
        const reply = await backend.call(operation.name, input, AbortSignal.any([signal, deadline]));
        return { content: [{ type: "text", text: JSON.stringify(reply) }] };
      } catch (error) {
        return refusal(error);
      }
    });
    return server;
  };
}

function refusal(error: unknown): CallToolResult {
  const code = isLoopgateError(error) ? error.code : "unavailable";
  const text = JSON.stringify({ error: { code, message: messageOf(error), next: nextStep(code) } });
  return { isError: true, content: [{ type: "text", text }] };
}
