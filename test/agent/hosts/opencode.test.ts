import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { opencode } from "../../../src/agent/hosts/opencode/index.ts";
import { ruling } from "../../../src/agent/hosts/opencode/permissions.ts";
import { scratchFolder } from "../../support/scratch.ts";

const { headless } = opencode;

beforeEach(() => void vi.setSystemTime("2026-04-22T13:00:00Z"));
afterEach(() => void vi.useRealTimers());

function read(...events) {
  const reader = headless.reader();
  return events.flatMap((event) => reader(event));
}

const tokens = { total: 15, input: 1, output: 2, reasoning: 3, cache: { read: 4, write: 5 } };
const step = (reason, cost = 0.25) => ({ type: "step_finish", part: { type: "step-finish", reason, tokens, cost } });
const used = (tool, state) => ({ type: "tool_use", part: { type: "tool", tool, state } });

test("steps add up, and only the last one is a result", () => {
  const listed = used("bash", { status: "completed", input: { command: "ls" } });
  expect(read(listed, step("tool-calls"), { type: "text", part: { text: "Done." } }, step("stop"))).toEqual([
    { type: "activity", text: "Running ls" },
    { type: "usage", usage: { input: 6, cached: 4, output: 5, usd: 0.25 } },
    { type: "message", text: "Done." },
    { type: "usage", usage: { input: 12, cached: 8, output: 10, usd: 0.5 } },
    { type: "result" },
  ]);
});

test("a cost of 0 is no measurement, and other programs' events are not OpenCode's", () => {
  expect(read(step("tool-calls", 0))).toEqual([{ type: "usage", usage: { input: 6, cached: 4, output: 5 } }]);
  expect(read({ type: "error", message: "Codex's" }, { type: "text", text: "plain" })).toEqual([null, null]);
});

test("a tool is denied by a rule, by a prompt that nobody answers, or by being withheld", () => {
  const refused = (command, error) => used("bash", { status: "error", input: { command }, error });
  const unavailable = (tool) =>
    used("invalid", { input: { tool, error: `Model tried to call unavailable tool '${tool}'.` } });
  const events = read(
    refused("rm x", "The user has specified a rule which prevents you from using this specific tool call."),
    refused("touch a", "The user rejected permission to use this specific tool call."),
    refused("make", "No such folder"),
    unavailable("webfetch"),
    unavailable("made_up"),
  );
  expect(events.flatMap(({ what }) => what ?? [])).toEqual(["bash: rm x", "bash: touch a", "webfetch"]);
});

test.each([
  [{ statusCode: 400, message: "Your credit balance is too low to access the Anthropic API." }, { cause: "account" }],
  [{ statusCode: 429, message: "No", responseBody: '{"error":{"code":"insufficient_quota"}}' }, { cause: "account" }],
  [{ statusCode: 401, message: "invalid x-api-key" }, { cause: "sign_in" }],
  [{ isRetryable: true, message: "Cannot connect to API" }, { cause: "outage" }],
  [
    { statusCode: 429, responseHeaders: { "retry-after": "90" } },
    { cause: "rate_limit", resetAt: Date.parse("2026-04-22T13:01:30Z") },
  ],
  [{ statusCode: 400, message: "The prompt is too long" }, undefined],
])("the error %j is the provider's failure %j", (data, expected) => {
  const events = read({ type: "error", error: { name: "APIError", data } });
  expect(events.find(({ type }) => type === "provider")?.failure).toEqual(
    expected && expect.objectContaining(expected),
  );
  expect(events.at(-1)).toEqual({ type: "result", error: data.message ?? "OpenCode failed with APIError." });
});

test.each([
  ["allow", "build", "bash", ["git", "git status"]],
  ["ask", "build", "bash", ["git status", "gitk"]],
  ["deny", "build", "bash", ["ls", "git push origin"]],
  ["allow", "shipper", "bash", ["git push origin"]],
  ["allow", "build", "bash", ["/home/ada/bin/lint"]],
  ["allow", "build", "db_query", ["*"]],
  ["ask", "build", "webfetch", ["https://example.com"]],
])("the user's rules say %s to %s for %s %j", (action, agent, permission, subjects) => {
  const shared = { bash: { "git *": "allow", "git push *": "deny", "~/bin/*": "allow" }, "db_*": "allow" };
  expect(ruling({ shared, byAgent: { shipper: { bash: "allow" } } }, agent, permission, subjects, "/home/ada")).toBe(
    action,
  );
});

test.each([
  [null, "app", [], {}],
  [/is missing/, "inner", [], {}],
  [/is missing/, "app", ["--dir", "../inner"], {}],
  [/--pure/, "app", ["run", "--pure"], {}],
  [/--attach/, "app", ["--attach=elsewhere"], {}],
  [/OPENCODE_DISABLE_PROJECT_CONFIG/, "app", [], { OPENCODE_DISABLE_PROJECT_CONFIG: "true" }],
])("the reason for a missing guard is %s in %s with %j and %j", async (reason, folder, args, env) => {
  const top = scratchFolder({ [headless.guardFile]: "", ".git": "", "app/a": "", "inner/.git": "" });
  expect(await headless.whyUnguarded(join(top, folder), args, env)).toEqual(reason && expect.stringMatching(reason));
});
