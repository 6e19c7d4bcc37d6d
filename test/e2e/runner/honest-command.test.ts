/** `run -- <command>` where the command states an outcome itself, or is a model's host. A script prints what the host would. */
import { writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { workshop } from "../../agent/runner/support.ts";
import { shell } from "../../support/cli.ts";
import { git, scratchFolder } from "../../support/scratch.ts";
import { startTestService } from "../../support/service.ts";

const loopgate = await startTestService();
afterAll(() => loopgate.stop());

async function setUp(fields = {}, goalFields = {}) {
  const made = await loopgate.newGoal(goalFields);
  const [todo, builder, shop] = [await made.addTodo(fields), await made.agent(), workshop(loopgate.url)];
  async function once(script, flags = [], agent = builder) {
    const runner = shop.runner(agent, ["--once", ...flags], script);
    expect(await runner.exited, runner.output()).toBe(0);
    const all = await made.owner("todo.get", { todo });
    const turn = (await made.owner("turn.list")).turns.at(-1);
    return { ...all, turn, status: all.todo.status, handoff: all.handoffs.at(-1)?.summary, output: runner.output() };
  }
  return { ...made, ...shop, todo, builder, once };
}

const print = (...events) => events.map((event) => `printf '%s\\n' '${JSON.stringify(event)}'`).join("; ");
const result = (fields) => ({ type: "result", subtype: "success", result: "Done", total_cost_usd: 0.1, ...fields });

test("exit 0 proves nothing after a denied tool, and a person hears what was denied", async () => {
  const { once } = await setUp({ check: "tests" });
  const permission_denials = [{ tool_name: "Bash", tool_input: { command: "npm install" } }];
  expect(await once(print(result({ permission_denials })), ["--check", "tests=true"])).toMatchObject({
    status: "user_gate",
    evidence: [],
    gates: [{ context: expect.stringContaining("npm install") }],
    output: expect.stringContaining("--host claude-code"),
  });
});

test("a host's exit 0 is no verdict in a review, and a script's is", async () => {
  const { once, agent, note } = await setUp({ review: "agent" });
  const reviewer = await agent();
  await once("echo work > work.txt", ["--worktree"]);
  const objection = "Do not accept: the parser loses the last row";
  expect(
    await once(`cat > $OUT/brief; ${print(result({ result: objection }))}`, ["--worktree"], reviewer),
  ).toMatchObject({
    status: "review",
    handoff: expect.stringContaining(objection),
  });
  expect(note("brief")).toMatch(/git diff [\da-f]{40} [\da-f]{40}/);
  expect((await once("true", ["--worktree"], reviewer)).status).toBe("done");
});

test.each(["turn finish --outcome done", "turn finish --outcome review", "todo update --status done"])(
  "the check decides, although the command calls `%s` with evidence of its own",
  async (call) => {
    const { once } = await setUp({ check: "tests" });
    const script = `loopgate ${call} --evidence '{"kind":"tests","summary":"All pass"}'`;
    expect(await once(script, ["--check", "tests=exit 1"])).toMatchObject({
      status: "todo",
      evidence: [{ source: "agent" }, { source: "runner", passed: false }],
    });
  },
);

test("a refusal that no check could mend reaches the command at once, so that it can do better", async () => {
  const { once, note } = await setUp({ requires: ["docs"] });
  const finish = (kind) => `loopgate turn finish --outcome done --evidence '{"kind":"${kind}","summary":"Here"}'`;
  expect((await once(`${finish("other")} 2> $OUT/refusal || ${finish("docs")}`)).status).toBe("done");
  expect(note("refusal")).toContain('evidence of kind "docs"');
});

test("the command's token can neither begin a turn, nor get a token, nor speak for the runner", async () => {
  const { once, note } = await setUp();
  const calls = [
    "turn begin --resume",
    "token rotate --agent x",
    `todo update --evidence '{"summary":"Seen","source":"runner"}'`,
  ];
  await once(calls.map((call) => `loopgate ${call}; echo $? >> $OUT/codes`).join("; "));
  expect(note("codes")).toBe("3\n3\n3");
});

test("the host's cost stands, although the command reported less", async () => {
  const { once } = await setUp();
  const script = `loopgate turn finish --outcome done --evidence Done --usd 0; ${print(result({ total_cost_usd: 25 }))}`;
  expect((await once(script)).turn).toMatchObject({ outcome: "done", usd: 25, estimated: false });
});

test("a resumed session is charged the difference", async () => {
  const { once } = await setUp({ check: "tests" }, { repair_after_turns: 9 });
  const costs = [];
  for (const times of [1, 2, 3]) {
    const lifetime = result({ session_id: "one", total_cost_usd: times * 0.3, usage: { input_tokens: times * 100 } });
    const { turn } = await once(print(lifetime), ["--check", "tests=false"]);
    costs.push([turn.usd, turn.tokens]);
  }
  expect(costs).toEqual(Array(3).fill([0.3, 100]));
});

test("a host that streams its cost is stopped at its allowance, and the handoff is a sentence", async () => {
  const { once } = await setUp({}, { quota: { usd: 20 } });
  const step = { type: "step_finish", part: { cost: 0.81, reason: "tool-calls", tokens: { input: 9, output: 1 } } };
  expect(
    await once(`${print(step, step, step)}; printf '{"type":"text","part":{"te'; sleep 100; ${print(step)}`),
  ).toMatchObject({
    turn: { outcome: "continue", usd: 2.43 },
    handoff: "The agent was stopped at its budget: it had spent $2.43, and this turn's allowance is $2.00.",
  });
});

test("Codex's dollars are an estimate, unless a price is given", async () => {
  const { once } = await setUp({ check: "tests" }, { quota: { usd: 20 } });
  const completed = print({
    type: "turn.completed",
    usage: { input_tokens: 3000, cached_input_tokens: 2000, output_tokens: 100 },
  });
  expect((await once(completed)).turn).toMatchObject({ usd: 2, tokens: 3100, estimated: true });
  expect((await once(completed, ["--price", "$10, 1, 100"])).turn).toMatchObject({ usd: 0.022, estimated: false });
});

test("a silent command is stopped at --idle, and a host that stays after its result is checked all the same", async () => {
  const { once } = await setUp({ check: "tests" });
  expect((await once("sleep 100", ["--idle", "1s"])).handoff).toContain("no sign of life for 1 second");
  expect((await once(`${print(result())}; sleep 100`, ["--check", "tests=true", "--idle", "1s"])).status).toBe("done");
});

test("an expired sign-in costs one slot and no money, and turns go on once a retry works", async () => {
  const { runner, builder, owner, addTodo, out, note } = await setUp({}, { quota: { usd: 20 } });
  await addTodo();
  const expired = result({
    is_error: true,
    api_error_status: 401,
    total_cost_usd: 0,
    result: "OAuth token has expired. Please run /login",
  });
  const script = `head -c 14 >> $OUT/prompts; if [ -f $OUT/signed-in ]; then ${print(result())}; else ${print(expired)}; exit 1; fi`;
  const running = runner(builder, ["--until-idle"], script);
  await expect.poll(running.output).toContain("No more turns");
  expect((await owner("goal.get")).goal.quota).toMatchObject({ slots_used: 1, usd_used: 0 });
  expect((await owner("turn.list")).turns).toMatchObject([{ reason: "provider" }]);

  writeFileSync(`${out}/signed-in`, "");
  expect(await running.exited).toBe(0);
  expect(note("prompts")).toMatch(/^# Todo \w+(This is only a)+# Todo \w+# Todo \w+$/);
});

test("a host is not started where the goal's authority would go unguarded, and is told its budget where it is", async () => {
  const { cwd, builder, owner, note, out } = await setUp({}, { authority: ["git push"], quota: { usd: 20 } });
  const bin = scratchFolder();
  writeFileSync(`${bin}/claude`, `#!/bin/sh\necho "$@" > ${out}/args\n`, { mode: 0o755 });
  const cli = shell(
    { LOOPGATE_URL: loopgate.url, LOOPGATE_TOKEN: builder.token, PATH: `${bin}:${process.env.PATH}` },
    { cwd },
  );
  const refused = (cause) => ({ code: 2, err: expect.stringMatching(new RegExp(`${cause}.*--host claude-code`)) });
  expect(await cli("run --once -- claude -p")).toMatchObject(refused("git push"));
  await cli("connect claude-code");
  expect(await cli("run --once --worktree -- claude -p")).toMatchObject(refused("is not committed"));
  expect((await owner("turn.list")).turns).toEqual([]);

  git(cwd, "add", "--all");
  git(cwd, "commit", "--message", "Connect");
  expect([(await cli("run --once --worktree -- claude -p")).code, note("args")]).toEqual([0, "-p --max-budget-usd 2"]);
});
