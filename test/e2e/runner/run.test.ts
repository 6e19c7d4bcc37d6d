import { existsSync, writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { workshop } from "../../agent/runner/support.ts";
import { shell } from "../../support/cli.ts";
import { git, scratchFolder } from "../../support/scratch.ts";
import { startTestService } from "../../support/service.ts";

const loopgate = await startTestService();
afterAll(() => loopgate.stop());

async function setUp(fields = {}) {
  const made = await loopgate.newGoal();
  const [todo, builder, shop] = [await made.addTodo(fields), await made.agent(), workshop(loopgate.url)];
  async function once(script, flags = [], env = {}) {
    const runner = shop.runner(builder, ["--once", ...flags], script, env);
    expect(await runner.exited, runner.output()).toBe(0);
    return { ...(await made.owner("todo.get", { todo })), turn: (await made.owner("turn.list")).turns.at(-1) };
  }
  return { ...made, ...shop, todo, builder, once };
}

const REPORT = `echo '{"type":"result","result":"Wrote it","total_cost_usd":0.42,"usage":{"input_tokens":900,"output_tokens":100}}'`;

test("the command gets the brief and a token for its turn, and its turn ends done with stamped evidence and its cost", async () => {
  const { once, note, cwd, builder, todo } = await setUp({
    title: "Write it",
    description: "Quote commas",
    check: "Tests",
    requires: ["tests", "docs"],
  });
  const secrets = {
    LOOPGATE_ADMIN_TOKEN: "hush-1",
    DATABASE_URL: "hush-2",
    SLACK_BOT_TOKEN: "hush-3",
    LARK_APP_SECRET: "hush-4",
    GITHUB_WEBHOOK_SECRET: "hush-5",
  };
  const script = `cat > $OUT/brief; env > $OUT/env; loopgate todo update --evidence '{"kind":"docs","summary":"Documented"}'; ${REPORT}`;
  const ended = await once(script, ["--check", "tests=test -f README.md"], secrets);

  expect(note("brief")).toMatch(/^# Todo \w+: Write it[^]*Quote commas[^]*Ship 2.0/);
  expect(note("env").split("\n")).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^LOOPGATE_TOKEN=lg/),
      `LOOPGATE_TODO=${todo}`,
      `LOOPGATE_TURN=${ended.turn.id}`,
    ]),
  );
  expect(note("env")).not.toContain(builder.token);
  expect(note("env")).not.toContain("hush");
  const stamp = { ref: "team/app#main", revision: git(cwd, "rev-parse", "HEAD"), passed: true };
  expect(ended.evidence).toEqual(
    expect.arrayContaining(["tests", "docs"].map((kind) => expect.objectContaining({ kind, ...stamp }))),
  );
  expect(ended).toMatchObject({
    todo: { status: "done" },
    turn: { usd: 0.42, tokens: 1000 },
    handoffs: [{ summary: "Wrote it" }],
  });
});

test("a failing command or check continues the todo, and the next turn is told why", async () => {
  const { once, note } = await setUp({ check: "tests" });
  expect(await once("echo Out of disk >&2; exit 3", ["--check", "tests=true"])).toMatchObject({
    todo: { status: "todo" },
    evidence: [],
  });
  const checked = await once("cat > $OUT/brief; echo new > new.txt", [
    "--check",
    "tests=echo 2 failed, $LOOPGATE_TOKEN; false",
  ]);
  expect(note("brief")).toContain("(exit code 3).\nOut of disk");
  expect(checked).toMatchObject({
    turn: { outcome: "continue" },
    evidence: [{ passed: false, revision: expect.stringContaining("+dirty.") }],
  });
  expect(checked.handoffs.map(({ summary }) => summary).join()).toContain("2 failed, [secret]");
});

test("a check's name is never run", async () => {
  const { once, cwd } = await setUp({ check: "touch ran", title: "$(touch ran)" });
  expect(await once("echo work > work.txt", ["--worktree"])).toMatchObject({
    todo: { status: "todo" },
    handoffs: [{ summary: expect.stringContaining("no command for the check") }],
  });
  expect(git(cwd, "log", "--all", "--name-only", "--format=")).toBe("work.txt\nREADME.md");
  expect(existsSync(`${cwd}/ran`)).toBe(false);
});

test("an outcome that the command stated stands, and gets the cost printed afterwards", async () => {
  const { once } = await setUp();
  const script = `loopgate turn finish --outcome blocked --handoff "No licence"; sleep 2.5; ${REPORT}`;
  expect(await once(script)).toMatchObject({ todo: { status: "blocked" }, turn: { outcome: "blocked", usd: 0.42 } });
});

test("a monitor runs only its check", async () => {
  const { once, note } = await setUp({ check: "ci", every_seconds: 600 });
  expect(await once("echo ran > $OUT/model", ["--check", "ci=false"])).toMatchObject({
    turn: { outcome: "continue" },
    evidence: [{ kind: "ci" }],
  });
  await loopgate.shift(601);
  expect(await once("echo ran > $OUT/model", ["--check", "ci=true"])).toMatchObject({ todo: { status: "done" } });
  expect(note("model")).toBe("");
});

test("a branch that went back to an earlier revision can still be done", async () => {
  const { once, owner, cwd } = await setUp();
  for (const revision of [git(cwd, "rev-parse", "HEAD"), "later"])
    await owner("state.refresh", { revisions: { "team/app#main": revision } });
  expect((await once("true")).todo.status).toBe("done");
});

test("a provider's rate limit frees the todo, is not spinning, and is slept out", async () => {
  const { runner, builder, owner, agent, note } = await setUp();
  await owner("goal.update", { repair_after_turns: 1 });
  const limited = runner(
    builder,
    [],
    `echo start >> $OUT/starts; echo '{"type":"turn.failed","error":{"message":"Usage limit hit. Try again in 3 hours."}}'; exit 1`,
  );
  await expect.poll(limited.output).toContain("Sleeping until");
  expect((await owner("turn.list")).turns).toMatchObject([{ reason: "rate_limited" }]);
  expect(await (await agent())("quota.should-run")).toMatchObject({ decision: "deliver" });
  limited.child.kill("SIGTERM");
  expect([await limited.exited, note("starts")]).toEqual([0, "start"]);
});

test("a script that fails with a rate limit in its last lines frees the todo", async () => {
  const { once } = await setUp();
  expect((await once("echo Error: 429 Too Many Requests; exit 1")).turn.reason).toBe("rate_limited");
  expect((await once("echo Fixed the 429 Too Many Requests error")).todo.status).toBe("done");
});

test.each([
  ["run", "Say what to run"],
  ["run --host emacs", "Choose from: claude-code, codex, opencode, gemini, acp"],
  ["run --host acp", "needs the agent's command"],
  ["run --host codex --price 1,2", "--price needs three amounts"],
  ["run --host codex --permissions yes", "--permissions needs ask, allow or deny"],
  ["run --host codex --idle soon", "--idle needs a duration"],
  ["run --host codex --check tests=npm test", "in quotes"],
  ["run --allow ls -- true", "--allow needs --host"],
  ["run --setup true -- true", "--setup prepares a new worktree"],
])("`%s` is refused with the cause", async (line, cause) => {
  const result = await shell({ LOOPGATE_URL: loopgate.url })(line);
  expect(result).toMatchObject({ code: 2, err: expect.stringContaining(cause) });
});

test("a host that is missing, or old and cannot be guarded, is found out before any turn", async () => {
  const { builder, owner } = await setUp();
  const bin = scratchFolder();
  const run = shell({ LOOPGATE_URL: loopgate.url, LOOPGATE_TOKEN: builder.token, PATH: bin });
  expect(await run("run --host Claude")).toMatchObject({
    code: 1,
    err: expect.stringContaining("npm install -g @anthropic-ai/claude-code"),
  });

  writeFileSync(`${bin}/claude`, '#!/bin/sh\n[ "$1" = --version ] && echo "2.0.9 (Claude Code)"\n', { mode: 0o755 });
  expect(await run("run --host claude-code")).toMatchObject({
    code: 1,
    err: expect.stringContaining("2.0.9 is older than the tested"),
  });
  expect((await owner("turn.list")).turns).toEqual([]);
});

test("a command that cannot start ends the runner and frees the todo", async () => {
  const { builder, owner, todo } = await setUp();
  const result = await shell({ LOOPGATE_URL: loopgate.url, LOOPGATE_TOKEN: builder.token })("run -- ./missing-agent");
  expect(result).toMatchObject({ code: 1, err: expect.stringContaining("Cannot start") });
  expect((await owner("todo.get", { todo })).todo.status).toBe("todo");
});

test("a dependency's work arrives even if its command finished the turn, and a conflict is named in the brief", async () => {
  const { once, addTodo, todo, note, owner } = await setUp();
  const rival = await addTodo();
  await addTodo({ depends_on: [todo, rival] });
  await once("echo first > shared.txt; loopgate turn finish --outcome done --evidence Written", ["--worktree"]);
  await once("echo second > shared.txt", ["--worktree"]);
  await once("cat > $OUT/brief; cp shared.txt $OUT/shared", ["--worktree"]);
  expect(note("shared")).toMatch(/^<<<<<<<.*\nfirst\n=======\nsecond/);
  expect(note("brief")).toMatch(new RegExp(`${rival}[^]*shared.txt`));
  expect((await owner("goal.get")).goal.counts).toMatchObject({ done: 2, todo: 1 });
});
