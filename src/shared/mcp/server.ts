import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { isLoopgateError, LoopgateError, messageOf } from "../errors.ts";
import type { OperationEntry } from "../manifest.ts";
import { requires } from "../manifest-schema.ts";
import { nextStep } from "./next-steps.ts";
import {
  agentOperations,
  INSTRUCTIONS,
  LONGEST_WAIT_SECONDS,
  listedOperations,
  readArgument,
  toolName,
  toolOf,
} from "./tools.ts";

/** How the tools reach the service: over HTTP from stdio, in process from `/mcp`. Refusals are `LoopgateError`s. */
export interface Backend {
  call(operation: string, input: Record<string, unknown>, signal: AbortSignal): Promise<unknown>;
  /** The goal of a call that names none. */
  goal(): Promise<string>;
  /** Under a runner, the turn that is open. */
  held?: { turn?: string; todo?: string; fence?: number };
  /** Lists every tool, and not only those that a turn needs. All of them answer either way. */
  allTools?: boolean;
}

export interface Tools {
  instructions: string;
  list(signal: AbortSignal): Promise<Tool[]>;
  call(operation: OperationEntry, input: Record<string, unknown>, signal: AbortSignal): Promise<unknown>;
}

const DEADLINE_MS = 49_000;

/** Serves operations as tools, for one connection. */
export function toolServer(operations: OperationEntry[], version: string, tools: Tools): Server {
  const { instructions } = tools;
  const server = new Server({ name: "loopgate", version }, { capabilities: { tools: {} }, instructions });
  server.setRequestHandler(ListToolsRequestSchema, async (_, { signal }) => ({ tools: await tools.list(signal) }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
    try {
      const operation = agentOperations(operations).find(({ name }) => toolName(name) === params.name);
      if (!operation) throw new LoopgateError("forbidden", `An agent has no tool ${params.name}.`, 403);
      const input = readArgument(operation.input, params.arguments ?? {}) as Record<string, unknown>;
      const reply = await tools.call(operation, input, signal);
      return { content: [{ type: "text", text: JSON.stringify(reply) }] };
    } catch (error) {
      return refusal(error);
    }
  });
  return server;
}

/** The fields of an open turn that an operation needs, and that its caller therefore need not give. */
export function heldFields({ input, defaultsToHeld }: OperationEntry, { turn, todo, fence }: Backend["held"] = {}) {
  if (!turn) return {};
  if (requires(input, "fence")) return { todo, fence };
  return requires(input, "turn") || defaultsToHeld === "turn" ? { turn } : {};
}

/** The server of `loopgate mcp` and `/mcp`. The result makes one for each connection. */
export function mcpServers(operations: OperationEntry[], version: string): (backend: Backend) => Server {
  return (backend) =>
    toolServer(operations, version, {
      instructions: backend.held?.turn ? "Your turn is open already. End it with turn_finish." : INSTRUCTIONS,
      async list(signal) {
        const quickly = AbortSignal.any([signal, AbortSignal.timeout(3000)]);
        const read = async (name: string) => backend.call(name, { goal: await backend.goal() }, quickly);
        const all = agentOperations(operations);
        const audiences = backend.held?.turn ? (["turn", "wait"] as const) : (["turn", "wait", "loop"] as const);
        const shown = backend.allTools ? all : await listedOperations(all, audiences, read);
        return shown.map((operation) => toolOf(operation, Object.keys(heldFields(operation, backend.held))));
      },
      async call(operation, given, signal) {
        const input: Record<string, unknown> = { ...heldFields(operation, backend.held), ...given };
        if (requires(operation.input, "goal")) input.goal ??= await backend.goal();
        if (typeof input.wait_seconds === "number")
          input.wait_seconds = Math.min(input.wait_seconds, LONGEST_WAIT_SECONDS);
        return backend.call(operation.name, input, AbortSignal.any([signal, AbortSignal.timeout(DEADLINE_MS)]));
      },
    });
}

function refusal(error: unknown): CallToolResult {
  const code = isLoopgateError(error) ? error.code : "unavailable";
  const text = JSON.stringify({ error: { code, message: messageOf(error), next: nextStep(code) } });
  return { isError: true, content: [{ type: "text", text }] };
}
