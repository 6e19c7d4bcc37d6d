import { afterAll, expect, test, vi } from "vitest";
import { hostStartedBy, readOutput } from "../../../src/agent/runner/command-output.ts";
import { costOf } from "../../../src/agent/runner/meter.ts";
import { maskCommand, quotable } from "../../../src/agent/runner/secrets.ts";

vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2026-04-22T13:00:00Z") });
afterAll(() => vi.useRealTimers());

function read(lines) {
  const events = [];
  const output = readOutput((event) => events.push(event));
  const text = lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\n");
  // Pipes deliver text in pieces that ignore line ends.
  for (const piece of text.match(/[^]{1,7}/g)) output.write("stdout", piece);
  output.end();
  const last = (type) => events.findLast((event) => event.type === type);
  return {
    cost: last("usage") ? costOf(last("usage").usage, null) : {},
    resetAt: last("provider")?.failure.resetAt ?? null,
    failed: Boolean(last("result")?.error),
  };
}

const model = {
  inputTokens: 10,
  outputTokens: 20,
  cacheReadInputTokens: 300,
  cacheCreationInputTokens: 4000,
  contextWindow: 200_000,
};
const claude = {
  type: "result",
  result: "All done",
  total_cost_usd: 0.42,
  usage: { input_tokens: 1 },
  modelUsage: { large: model, small: model },
};
const codex = (input_tokens) => ({
  type: "turn.completed",
  usage: { input_tokens, cached_input_tokens: 50, output_tokens: 7 },
});
const step = {
  type: "step_finish",
  part: { cost: 0.25, tokens: { total: 15, input: 1, output: 2, reasoning: 3, cache: { read: 4, write: 5 } } },
};

test.each([
  ["Claude Code's, with its subagents", ["warming up", claude], { usd: 0.42, tokens: 8660 }],
  ["Claude Code's, in a verbose list", [[{ type: "system" }, claude]], { usd: 0.42, tokens: 8660 }],
  ["Claude Code's, over several lines", [JSON.stringify(claude, null, 2)], { usd: 0.42, tokens: 8660 }],
  ["Codex's last total, with no money", [codex(100), codex(200)], { tokens: 207 }],
  ["the sum of OpenCode's steps", [step, step], { usd: 0.5, tokens: 30 }],
  ["unknown for any other command", ["{broken", "done"], {}],
])("the cost is %s", (_, lines, cost) => {
  expect(read(lines).cost).toEqual(cost);
});

const refused = (result) => ({ type: "result", is_error: true, result });
const failed = (message) => ({ type: "turn.failed", error: { message } });

test.each([
  [[refused("Claude AI usage limit reached|1776866400")], "2026-04-22T14:00:00Z"],
  [[refused("You've hit your limit · resets 7pm (America/Los_Angeles)")], "2026-04-23T02:00:00Z"],
  [[refused("You've hit your session limit · resets 9:30am (Europe/Berlin)")], "2026-04-23T07:30:00Z"],
  [[refused("You've hit your limit · resets Apr 23 at 4pm (America/Recife)")], "2026-04-23T19:00:00Z"],
  [
    [{ type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: 1776870000 } }, refused("Stopped")],
    "2026-04-22T15:00:00Z",
  ],
  [
    [failed("You've hit your usage limit. Upgrade or try again in 2 days 17 hours 14 minutes.")],
    "2026-04-25T06:14:00Z",
  ],
  [[failed("Rate limit reached for requests. Please try again in 20s.")], "2026-04-22T13:00:20Z"],
  [
    [{ type: "error", error: { data: { statusCode: 429, responseHeaders: { "retry-after": "90" } } } }],
    "2026-04-22T13:01:30Z",
  ],
])("a provider's limit gives its reset time: %j", (lines, reset) => {
  expect(read(lines).resetAt).toBe(Date.parse(reset));
});

test("talk of rate limits is not a rate limit", () => {
  expect(read(["Fixed the rate limit exceeded error"]).resetAt).toBeNull();
  expect(read([{ type: "error", message: "Rate limit reached, retrying" }, codex(1)])).toMatchObject({
    resetAt: null,
    failed: false,
  });
  const allowed = { type: "rate_limit_event", rate_limit_info: { status: "allowed", resetsAt: 1776870000 } };
  expect(read([allowed, refused("Out of turns")])).toMatchObject({ resetAt: null, failed: true });
});

test("output that goes into a handoff loses its secrets and control characters", () => {
  const output = "\u001b[31mkey sk-12345678\u0000 at postgres://app:hunter2@db/app";
  expect(quotable(output, { PROVIDER_API_KEY: "sk-12345678" }, 100)).toBe("key [secret] at postgres://[secret]@db/app");
});

test.each([
  `sk-ant-api03-${"aB3-".repeat(10)}`,
  `sk-proj-${"aB3_".repeat(10)}`,
  `ghp_${"a1".repeat(18)}`,
  `github_pat_${"a1_".repeat(20)}`,
  `xoxb-${"12-".repeat(8)}ab`,
  `AKIA${"A1".repeat(8)}`,
  `AIza${"a".repeat(35)}`,
  `sk_live_${"a1".repeat(12)}`,
  `lg_${"a".repeat(43)}`,
  `eyJ${"a".repeat(12)}.eyJ${"b".repeat(12)}.${"c".repeat(12)}`,
  `-----BEGIN RSA PRIVATE KEY-----\n${"Ab+/".repeat(16)}\n-----END RSA PRIVATE KEY-----`,
])("a key like %.14s is masked, also where a cut would split it", (key) => {
  expect(quotable(`It is ${key}, I think`, {}, 100)).toBe("It is [secret], I think");
  expect(quotable(`It is ${key}`, {}, 16, "start")).toBe("It is [secret]");
});

test("a commit's hash and ordinary words are no secrets, and no command hides behind a mask", () => {
  const plain = `task-runner-for-the-whole-team at ${"3f2a9c1b".repeat(5)}`;
  expect(quotable(plain, {}, 100)).toBe(plain);
  expect(maskCommand("echo x://a;reboot;b@c", {})).toBe("echo x://a;reboot;b@c");
});

test("a host is known by its program, behind env and npx too", () => {
  const commands = ["/opt/bin/claude -p", "env A=1 codex exec", "npx -y opencode run", "./agent.sh claude"];
  expect(commands.map((line) => hostStartedBy(line.split(" "))?.host.name)).toEqual([
    "claude-code",
    "codex",
    "opencode",
    undefined,
  ]);
});
