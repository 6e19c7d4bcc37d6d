import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { headless } from "../../../src/agent/hosts/claude-code/headless.ts";
import { scratchFolder } from "../../support/scratch.ts";

beforeEach(() => void vi.setSystemTime("2026-04-22T13:00:00Z"));
afterEach(() => void vi.useRealTimers());

function read(...events) {
  const reader = headless.reader();
  return events.flatMap((event) => reader(event));
}

const failureIn = (...events) => read(...events).find(({ type }) => type === "provider")?.failure;
const failed = (result, more = {}) => ({ type: "result", subtype: "success", is_error: true, result, ...more });
const model = { inputTokens: 10, outputTokens: 20, cacheReadInputTokens: 300, cacheCreationInputTokens: 4000 };

test("a run that was denied a tool says so, although it calls itself a success", () => {
  const call = { type: "tool_use", name: "Write", input: { file_path: "/app/src/a.ts" } };
  expect(
    read(
      { type: "system", subtype: "init", cwd: "/app" },
      { type: "assistant", message: { content: [call] }, parent_tool_use_id: null },
      { type: "assistant", message: { content: [{ type: "text", text: "A subagent's" }] }, parent_tool_use_id: "t1" },
      {
        type: "result",
        subtype: "success",
        is_error: false,
        result: "That is all.",
        session_id: "147b8027",
        total_cost_usd: 0.012,
        usage: { input_tokens: 1 },
        modelUsage: { large: { ...model, contextWindow: 1_000_000 }, small: model },
        permission_denials: [{ tool_name: "Bash", tool_use_id: "t2", tool_input: { command: "touch a" } }],
      },
    ),
  ).toEqual([
    { type: "activity", text: "Editing src/a.ts" },
    { type: "activity" },
    { type: "session", id: "147b8027" },
    { type: "usage", usage: { input: 8020, cached: 600, output: 40, usd: 0.012 } },
    { type: "denied", what: "Bash: touch a" },
    { type: "message", text: "That is all." },
    { type: "result" },
  ]);
});

test.each([
  ["a wrapper's bare cost", { total_cost_usd: 25 }, { input: 0, cached: 0, output: 0, usd: 25 }],
  [
    "Cursor's tokens, with no dollars",
    { type: "result", result: "", session_id: "c", usage: { inputTokens: 5, outputTokens: 6, cacheReadTokens: 7 } },
    { input: 5, cached: 7, output: 6 },
  ],
])("usage is read from %s", (_, event, usage) => {
  expect(read(event)).toEqual([{ type: "usage", usage }, { type: "result" }]);
});

test("a result with no figures has no usage, and other programs' events are not Claude Code's", () => {
  expect(read({ type: "result", result: "" })).toEqual([{ type: "result" }]);
  expect(read({ type: "result", rows: 3 }, { type: "user", name: "Ada" }, { type: "turn.completed" })).toEqual([
    null,
    null,
    null,
  ]);
});

test("a budget's end is no failure of the provider", () => {
  const error = "Reached maximum budget ($0.001)";
  expect(read({ type: "result", subtype: "error_max_budget_usd", is_error: true, errors: [error] })).toEqual([
    { type: "result", error, overBudget: true },
  ]);
});

const retry = (error, attempt, retry_delay_ms = 500) => ({
  type: "system",
  subtype: "api_retry",
  error,
  attempt,
  retry_delay_ms,
});

test.each([
  ["account", [failed("Credit balance is too low", { api_error_status: 400 })]],
  ["account", [{ type: "assistant", message: {}, error: "unknown", api_error_type: "billing_error" }, failed("Pay")]],
  ["sign_in", [failed("Not logged in · Please run /login")]],
  ["sign_in", [retry("authentication_failed", 2)]],
  ["outage", [failed("API Error: 529 Overloaded", { api_error_status: 529 })]],
  ["outage", [retry("server_error", 4)]],
  ["rate_limit", [retry("rate_limit", 1, 90_000)]],
  [undefined, [retry("server_error", 3), retry("authentication_failed", 1)]],
  [undefined, [{ type: "result", result: "Fixed: credit balance is too low, and rate limit exceeded" }]],
  [
    undefined,
    [{ type: "rate_limit_event", rate_limit_info: { status: "allowed", resetsAt: 1 } }, failed("Out of turns")],
  ],
])("the provider's failure is %s after %j", (cause, events) => {
  expect(failureIn(...events)?.cause).toBe(cause);
});

test.each([
  [[failed("Claude AI usage limit reached|1776866400")], "2026-04-22T14:00:00Z"],
  [[failed("You've hit your limit · resets 7pm (America/Los_Angeles)")], "2026-04-23T02:00:00Z"],
  [
    [{ type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: 1776870000 } }, failed("Stopped")],
    "2026-04-22T15:00:00Z",
  ],
])("a limit gives its reset time: %j", (events, reset) => {
  expect(failureIn(...events)).toMatchObject({ cause: "rate_limit", resetAt: Date.parse(reset) });
});

test("an error is a sentence, and not the provider's JSON", () => {
  const answer = 'API Error: 400 {"type":"error","error":{"type":"invalid_request_error","message":"Too long."}}';
  expect(read(failed(answer))).toEqual([{ type: "result", error: "API Error: 400 Too long." }]);
});

test("the lower of the operator's budget and the turn's is the one that counts", () => {
  expect(headless.budgetFlags(["-p", "--max-budget-usd", "5"], 2)).toEqual(["--max-budget-usd", "2"]);
  expect(headless.budgetFlags(["--max-budget-usd=1"], 2)).toEqual([]);
  expect(headless.budgetFlags([], 0)).toEqual(["--max-budget-usd", "0.000001"]);
});

const HOOK = JSON.stringify({ hooks: { PreToolUse: [{ hooks: [{ command: "loopgate hook claude-code shell" }] }] } });
const OFF = '{"disableAllHooks": true}';

test.each([
  [null, {}, []],
  [null, { "home/.claude/settings.json": OFF, ".claude/settings.local.json": '{"disableAllHooks": false}' }, []],
  [/does not hold/, { ".claude/settings.json": "{}" }, []],
  [/--bare/, {}, ["-p", "--bare"]],
  [/--setting-sources/, {}, ["--setting-sources=user,local"]],
  [/--settings sets disableAllHooks/, {}, ["--settings", OFF]],
  [/home.*sets disableAllHooks/, { "home/.claude/settings.json": OFF }, []],
])("the reason for a missing guard is %s with %j and %j", async (reason, files, args) => {
  const folder = scratchFolder({ ".claude/settings.json": HOOK, ...files });
  expect(await headless.whyUnguarded(folder, args, { HOME: join(folder, "home") })).toEqual(
    reason && expect.stringMatching(reason),
  );
});
