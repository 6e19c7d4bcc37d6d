import { expect, onTestFinished, test, vi } from "vitest";
import { providerFailure } from "../../../src/agent/hosts/codex/failures.ts";
import { headless } from "../../../src/agent/hosts/codex/headless.ts";

const read = (...events) => events.flatMap(headless.reader());
const completed = (item) => ({ type: "item.completed", item: { id: "item_1", ...item } });
const failed = (message) => ({ type: "turn.failed", error: { message } });
const command = (line, exit_code, status) => ({ type: "command_execution", command: line, exit_code, status });
const toolCall = (message) => ({
  type: "mcp_tool_call",
  server: "loopgate",
  tool: "todo_add",
  error: { message },
  status: "failed",
});

test("a run gives its session, what it does, its message and its tokens, with the cached ones apart", () => {
  expect(
    read(
      { type: "thread.started", thread_id: "01a2" },
      { type: "item.started", item: command(`/bin/bash -lc "echo 'a b' > x; pwd"`, null, "in_progress") },
      completed({ type: "agent_message", text: "bye" }),
      { type: "turn.completed", usage: { input_tokens: 6012, cached_input_tokens: 7, output_tokens: 601 } },
    ),
  ).toEqual([
    { type: "session", id: "01a2" },
    { type: "activity", text: "Running echo 'a b' > x; pwd" },
    { type: "message", text: "bye" },
    { type: "usage", usage: { input: 6005, cached: 7, output: 601 } },
    { type: "result" },
  ]);
});

test("a tool that was refused is denied, and one that merely failed is not", () => {
  const events = read(
    completed(command("/bin/bash -lc 'touch ../y'", null, "failed")),
    completed(command("/bin/bash -lc 'npm test'", 1, "failed")),
    completed({ type: "file_change", changes: [{ path: "/app/b", kind: "add" }], status: "failed" }),
    completed(toolCall("MCP tool call cancelled: interactive approval is unavailable in exec mode")),
    completed(toolCall("MCP tool call requires approval, but approval policy is never")),
    completed(toolCall("MCP tool call failed: server is not connected")),
  );
  expect(events.flatMap(({ what }) => what ?? [])).toEqual([
    "Bash: touch ../y",
    "Edit: /app/b",
    "loopgate: todo_add",
    "loopgate: todo_add",
  ]);
});

test.each([
  ["Quota exceeded. Check your plan and billing details.", "account"],
  ["unexpected status 401 Unauthorized: Incorrect API key provided., url: http://127.0.0.1/v1/responses", "sign_in"],
  ["We’re currently experiencing high demand, which may cause temporary errors.", "outage"],
  ["exceeded retry limit, last status: 429 Too Many Requests", "rate_limit"],
  ["Codex ran out of room in the model's context window.", undefined],
])("a turn that fails with %j has the cause %s", (message, cause) => {
  const events = read(failed(message));
  expect([events[0].failure?.cause, events.at(-1)]).toEqual([cause, { type: "result", error: message }]);
});

test("a plan's limit has an end, though Codex gives it the code of an empty account", () => {
  vi.useFakeTimers({ now: Date.parse("2026-04-22T13:00:00Z") });
  onTestFinished(() => void vi.useRealTimers());
  const message = "You've hit your usage limit. Upgrade or try again in 2 days 17 hours 14 minutes.";
  const failure = { cause: "rate_limit", message, resetAt: Date.parse("2026-04-25T06:14:00Z") };
  expect([providerFailure(message, "usageLimitExceeded"), read(failed(message))[0].failure]).toEqual([
    failure,
    failure,
  ]);
});

test("a retry is no failure, a provider's JSON becomes its sentence, and other programs' events are not Codex's", () => {
  const retry = { type: "error", message: "Reconnecting... 1/5 (Rate limit reached)" };
  expect(read({ type: "thread.started" }, retry, { type: "turn.completed" })).toEqual([{ type: "result" }]);
  expect(read(failed('{\n  "error": {"message": "The model \\"x\\" does not exist."}}'))).toEqual([
    { type: "result", error: 'The model "x" does not exist.' },
  ]);
  expect(read(retry, { type: "result", result: "Done" })).toEqual([null, null]);
});
