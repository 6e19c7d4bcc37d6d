/** Codex with no network, and OpenAI's Responses API as far as Codex reads it. */
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { stringify as toToml } from "smol-toml";
import { writeFiles } from "../../support/scratch.ts";
import type { OfflineHost } from "./hosts.ts";
import type { Step, Wire } from "./model.ts";

const FAILURES = {
  account: [429, "insufficient_quota", "You exceeded your current quota, please check your plan and billing details."],
  sign_in: [401, "invalid_api_key", "Incorrect API key provided."],
  outage: [500, "server_error", "The server had an error while processing your request."],
  rate_limit: [429, "rate_limit_exceeded", "Rate limit reached for requests. Please try again in 20m."],
} as const;

/** With its default model, all of Codex's work is JavaScript that the tool `exec` runs. */
function script(tool: string, input: unknown) {
  const source = `text(await tools.${tool}(${JSON.stringify(input)}))`;
  return { type: "custom_tool_call", call_id: `call_${randomUUID()}`, name: "exec", input: source };
}

function outputOf(step: Step): object {
  if ("say" in step)
    return { type: "message", role: "assistant", id: "msg_1", content: [{ type: "output_text", text: step.say }] };
  if ("write" in step) {
    const lines = step.content.replace(/\n$/, "").replace(/^/gm, "+");
    return script("apply_patch", `*** Begin Patch\n*** Add File: ${step.write}\n${lines}\n*** End Patch`);
  }
  if ("run" in step) {
    const escalation = { sandbox_permissions: "require_escalated", justification: step.reason ?? "It needs more." };
    return script("exec_command", { cmd: step.run, yield_time_ms: 30_000, ...(step.outside && escalation) });
  }
  if ("tool" in step) return script(`mcp__loopgate__${step.tool}`, step.input);
  if (!("call" in step)) throw new Error(`Codex's wire cannot play ${JSON.stringify(step)}.`);
  // A name such as `collaboration.spawn_agent` is a function in a namespace. Text is the input of a free-form tool.
  const [name, namespace] = step.call.split(".").reverse();
  const call = { call_id: `call_${randomUUID()}`, name, namespace };
  return typeof step.input === "string"
    ? { type: "custom_tool_call", ...call, input: step.input }
    : { type: "function_call", ...call, arguments: JSON.stringify(step.input) };
}

const wire: Wire = {
  read(request, body, response) {
    if (request.method !== "POST" || !request.url?.endsWith("/responses")) {
      response.writeHead(404).end();
      return null;
    }
    const { input } = JSON.parse(body) as { input: { type?: string; role?: string }[] };
    const spoke = input.findLastIndex(({ type, role }) => role === "assistant" || type?.endsWith("_call"));
    return { body, latest: JSON.stringify(input.slice(spoke + 1)) };
  },
  answer(step, response) {
    if ("fail" in step) {
      const [status, code, message] = FAILURES[step.fail];
      response.writeHead(status, { "content-type": "application/json" });
      return void response.end(JSON.stringify({ error: { type: code, code, message } }));
    }
    const { input = 0, cached = 0, output = 0 } = step.tokens ?? {};
    const id = `resp_${randomUUID()}`;
    const usage = {
      input_tokens: input + cached,
      input_tokens_details: { cached_tokens: cached },
      output_tokens: output,
      total_tokens: input + cached + output,
    };
    const events = [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item: outputOf(step) },
      { type: "response.completed", response: { id, usage } },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  },
};

export const codex: OfflineHost = {
  name: "codex",
  wire: () => wire,
  prepare(home, modelUrl) {
    const scripted = { name: "Scripted", base_url: `${modelUrl}/v1`, wire_api: "responses", env_key: "SCRIPTED_KEY" };
    const settings = {
      model_provider: "scripted",
      check_for_update_on_startup: false,
      analytics: { enabled: false },
      feedback: { enabled: false },
      features: { plugins: false, apps: false },
      // The tests' folders all lie in /tmp. If the sandbox could write there, nothing would be outside it, and a
      // Codex that is killed would leave its mount points there.
      sandbox_workspace_write: { exclude_slash_tmp: true },
      model_providers: { scripted: { ...scripted, request_max_retries: 0, stream_max_retries: 2 } },
    };
    writeFiles(join(home, ".codex"), { "config.toml": `${toToml(settings)}\n` });
    return { SCRIPTED_KEY: "dummy" };
  },
};
