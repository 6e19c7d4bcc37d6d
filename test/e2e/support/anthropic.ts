/** Anthropic's Messages API, which Claude Code and OpenCode both speak here. */
import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { ModelRequest, Step, Wire } from "./model.ts";

type Action = Extract<Step, { write: string } | { run: string } | { tool: string }>;

/** One host's own name and input for a neutral step. */
export type ToolOf = (step: Action, request: ModelRequest) => { name: string; input: unknown };

interface Body {
  model: string;
  tools?: unknown[];
  messages: { role: string; content: unknown }[];
}

const FAILURES = {
  account: [400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."],
  sign_in: [401, "authentication_error", "invalid x-api-key"],
  outage: [500, "api_error", "Internal server error"],
  rate_limit: [429, "rate_limit_error", "This request would exceed your organization's rate limit."],
} as const;

export function anthropicWire(toolOf: ToolOf): Wire {
  return {
    read(request, body, response) {
      if (request.method !== "POST" || request.url?.split("?")[0] !== "/v1/messages") {
        response.writeHead(404).end();
        return null;
      }
      const { model, tools = [], messages }: Body = JSON.parse(body);
      if (tools.length === 0) {
        stream(response, model, { type: "text", text: "A title" }, {});
        return null;
      }
      const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
      return { body, latest: JSON.stringify(news.map(({ content }) => content)) };
    },
    answer(step, response, request) {
      if ("hang" in step) return;
      if ("fail" in step) return refuse(response, step.fail);
      const { model }: Body = JSON.parse(request.body);
      if ("say" in step) return stream(response, model, { type: "text", text: step.say }, step.tokens);
      const call = "call" in step ? { name: step.call, input: step.input } : toolOf(step, request);
      stream(response, model, { type: "tool_use", ...call }, step.tokens);
    },
  };
}

function refuse(response: ServerResponse, cause: keyof typeof FAILURES): void {
  const [status, type, message] = FAILURES[cause];
  const wait = cause === "rate_limit" ? { "retry-after": "3600" } : { "retry-after-ms": "10" };
  response.writeHead(status, { "content-type": "application/json", ...wait });
  response.end(JSON.stringify({ type: "error", error: { type, message } }));
}

type Block = { type: "text"; text: string } | { type: "tool_use"; name: string; input: unknown };

function stream(response: ServerResponse, model: string, block: Block, tokens: Step["tokens"] = {}): void {
  const { input = 0, cached = 0, output = 0 } = tokens;
  const id = randomUUID().replaceAll("-", "");
  const usage = { input_tokens: input, cache_read_input_tokens: cached, output_tokens: Math.min(output, 1) };
  const [content_block, delta, stop_reason] =
    block.type === "text"
      ? [{ ...block, text: "" }, { type: "text_delta", text: block.text }, "end_turn"]
      : [
          { ...block, id: `toolu_${id}`, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(block.input) },
          "tool_use",
        ];
  const events = [
    {
      type: "message_start",
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: output } },
    { type: "message_stop" },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}
