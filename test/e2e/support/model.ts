/** A scripted model on loopback. It is no model: it plays the steps that a test gives it, in order. */
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { onTestFinished } from "vitest";

export type Step = (
  | { say: string }
  /** `path` is relative to the host's folder, or absolute. */
  | { write: string; content: string }
  /** `outside` says that the command needs more than a sandbox allows, for a host that has one. */
  | { run: string; reason?: string; outside?: boolean }
  /** A tool of the MCP server `loopgate`. */
  | { tool: string; input: object }
  /** Every request fails like this until `model.play` gives a new script. */
  | { fail: "account" | "sign_in" | "outage" | "rate_limit" }
  | { hang: true }
  /** A tool call in the host's own terms, for what only one host has. */
  | { call: string; input: unknown }
) & { tokens?: { input?: number; cached?: number; output?: number } };

interface ModelRequest {
  /** The whole body, as JSON text. */
  body: string;
  /** What is new since the model last spoke: a tool's result or a message. */
  latest: string;
}

/** How one host talks to its provider. */
export interface Wire {
  /** Null for a request that is no step of the work, such as one for a title. It has been answered already. */
  read(request: IncomingMessage, body: string, response: ServerResponse): ModelRequest | null;
  answer(step: Step, response: ServerResponse, request: ModelRequest): void;
}

export type Script = (Step | ((request: ModelRequest) => Step | Promise<Step>))[];

const USUAL_TOKENS = { input: 1000, cached: 0, output: 100 };

/** When the script has run out, the model says "That is all." */
export async function startModel(wire: Wire, script: Script = []) {
  let steps = [...script];
  const requests: ModelRequest[] = [];
  const server = createServer((incoming, response) => void serve(incoming, response).catch(() => response.destroy()));

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const request = wire.read(incoming, Buffer.concat(await incoming.toArray()).toString(), response);
    if (!request) return;
    requests.push(request);
    const next = steps.shift() ?? { say: "That is all." };
    const step = typeof next === "function" ? await next(request) : next;
    if ("fail" in step) steps.unshift(step);
    if (!("hang" in step)) wire.answer({ ...step, tokens: { ...USUAL_TOKENS, ...step.tokens } }, response, request);
  }

  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return {
    url: `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    requests,
    play: (next: Script) => void (steps = [...next]),
  };
}
