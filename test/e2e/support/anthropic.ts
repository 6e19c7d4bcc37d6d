/** Anthropic's Messages API, which Claude Code and OpenCode both speak here. */
import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { Step, Wire } from "./model.ts";

type Action = Extract<Step, { write: string } | { run: string } | { tool: string }>;

/** One host's own name and input for a neutral step. */
export type ToolOf = (step: Action) => { name: string; input: unknown };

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

const TOGETHER = "several tools";

/** One answer of the model that calls several tools at once. */
export const together = (...actions: Action[]): Step => ({ call: TOGETHER, input: actions });

export function anthropicWire(toolOf: ToolOf): Wire {
  return {
    read(request, body, response) {
      if (request.method !== "POST" || request.url?.split("?")[0] !== "/v1/messages") {
        response.writeHead(404).end();
        return null;
      }
      const { model, tools = [], messages }: Body = JSON.parse(body);
      if (tools.length === 0) {
        stream(response, model, [{ type: "text", text: "A title" }]);
        return null;
      }
      const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
      return { body, latest: JSON.stringify(news.map(({ content }) => content)) };
    },
    answer(step, response, request) {
      if ("hang" in step) return;
      if ("fail" in step) return refuse(response, step.fail);
      const { model }: Body = JSON.parse(request.body);
      if ("say" in step) return stream(response, model, [{ type: "text", text: step.say }], step.tokens);
      const steps = "call" in step && step.call === TOGETHER ? (step.input as Action[]) : [step];
      const calls = steps.map((one) => ("call" in one ? { name: one.call, input: one.input } : toolOf(one)));
      stream(
        response,
        model,
        calls.map((call) => ({ type: "tool_use", ...call })),
        step.tokens,
      );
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

const newId = () => randomUUID().replaceAll("-", "");

function blockEvents(block: Block, index: number) {
  const [content_block, delta] =
    block.type === "text"
      ? [
          { ...block, text: "" },
          { type: "text_delta", text: block.text },
        ]
      : [
          { ...block, id: `toolu_${newId()}`, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(block.input) },
        ];
  return [
    { type: "content_block_start", index, content_block },
    { type: "content_block_delta", index, delta },
    { type: "content_block_stop", index },
  ];
}

function stream(response: ServerResponse, model: string, blocks: Block[], tokens: Step["tokens"] = {}): void {
  const { input = 0, cached = 0, output = 0 } = tokens;
  const usage = { input_tokens: input, cache_read_input_tokens: cached, output_tokens: Math.min(output, 1) };
  const stop_reason = blocks[0]?.type === "text" ? "end_turn" : "tool_use";
  const message = { id: `msg_${newId()}`, type: "message", role: "assistant", model, content: [], usage };
  const events = [
    { type: "message_start", message },
    ...blocks.flatMap(blockEvents),
    { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: output } },
    { type: "message_stop" },
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}
