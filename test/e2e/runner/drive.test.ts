import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { driveOnce } from "../../agent/runner/scripted-host.ts";
import { answerNextGate } from "../../support/cli.ts";
import { git, scratchFolder, scratchRepository } from "../../support/scratch.ts";
import { caller, startTestService } from "../../support/service.ts";

const loopgate = await startTestService();
afterAll(() => loopgate.stop());

const KEY = `sk-ant-api03-${"x".repeat(40)}`;
const checks = { tests: "grep -q good work.txt || { echo work.txt is not good; exit 1; }" };
const DONE = { outcome: "done" };
const forever = () => new Promise(() => {});

async function setUp(fields = {}, goalFields = {}, cwd = scratchRepository()) {
  const made = await loopgate.newGoal(goalFields);
  const todo = await made.addTodo(fields);
  const place = { url: loopgate.url, goal: made.goal, agent: await made.agent(), cwd, home: scratchFolder() };
  async function turn(replies, settings = {}, agent = place.agent) {
    const heard = await driveOnce({ ...place, agent }, replies, { checks, ...settings });
    const all = await made.owner("todo.get", { todo });
    const { turns } = await made.owner("turn.list");
    return { ...all, heard, status: all.todo.status, turn: turns.at(-1), handoff: all.handoffs.at(-1)?.summary };
  }
  return { ...made, ...place, newAgent: made.agent, todo, turn, branch: `loopgate/${made.goal}/${todo}` };
}

const doGood = async ({ write, tool }) => {
  write("work.txt", "good");
  expect(await tool("turn_finish", DONE)).toMatchObject(DONE);
};

describe("the model claims, the runner proves", () => {
  test("a failed check goes back to the host, which mends the work in the same turn", async () => {
    const { turn, cwd, branch } = await setUp({ check: "tests" });
    const after = await turn(async (host) => {
      host.write("work.txt", "bad");
      const forged = { kind: "tests", summary: "All pass", source: "runner" };
      expect((await host.tool("turn_finish", { ...DONE, evidence: [forged] })).error.message).toContain(
        "work.txt is not good",
      );
      await doGood(host);
    });
    expect(after.status).toBe("done");
    expect(after.evidence).toMatchObject([
      { passed: false, source: "runner", revision: git(cwd, "rev-parse", `${branch}^`) },
      { passed: true, source: "runner", revision: git(cwd, "rev-parse", branch) },
    ]);
  });

  test("a second claim at the same commit runs the check again, since what it needs may have been installed", async () => {
    const { turn, home } = await setUp({ check: "tests" });
    const install = async (host) => {
      host.write("work.txt", "good");
      expect((await host.tool("turn_finish", { outcome: " Done" })).error.code).toBe("not_done");
      writeFileSync(`${home}/installed`, "");
      await host.tool("turn_finish", DONE);
    };
    expect((await turn(install, { checks: { tests: "test -f $HOME/installed" } })).status).toBe("done");
  });

  test("what is changed after the check is checked again, and what the check leaves is not committed", async () => {
    const { turn, cwd, branch } = await setUp({ check: "tests" });
    const spoiled = await turn(async (host) => {
      await doGood(host);
      expect(await host.run("ls")).toMatchObject({ allow: false, message: expect.stringContaining("turn is over") });
      host.write("work.txt", "bad");
    });
    expect(spoiled).toMatchObject({ status: "todo", evidence: [{ passed: false }] });

    expect((await turn(doGood, { checks: { tests: "echo run >> coverage.txt" } })).status).toBe("done");
    expect(git(cwd, "ls-tree", "--name-only", branch)).toBe("README.md\nwork.txt");
  });

  test("a change gets the check named tests, and a check with no change gets a person", async () => {
    const unnamed = await setUp();
    expect((await unnamed.turn(doGood)).evidence).toMatchObject([{ kind: "tests", source: "runner" }]);

    const answer = await setUp();
    expect(await answer.turn(({ tool }) => tool("turn_finish", DONE))).toMatchObject({
      status: "done",
      evidence: [{ source: "agent" }],
    });

    const idle = await setUp({ check: "tests", review: "agent" });
    const unchanged = await idle.turn(({ tool }) => tool("turn_finish", DONE), { checks: { tests: "true" } });
    expect(unchanged).toMatchObject({
      status: "review",
      gates: [{ kind: "review", context: expect.stringContaining("No file was changed") }],
    });
  });

  test("what --setup or the check wrote is not the agent's change", async () => {
    const { turn } = await setUp({ check: "tests" });
    const runCheckOnly = ({ write, tool }) => (write("report.xml", "ok\n"), tool("turn_finish", DONE));
    const settings = { setup: "echo {} > package-lock.json", checks: { tests: "echo ok > report.xml" } };
    expect((await turn(runCheckOnly, settings)).status).toBe("review");
  });

  test("a check that hangs fails at its limit, and the model is told", async () => {
    const { turn } = await setUp({ check: "tests" });
    const claim = async ({ tool }) =>
      expect((await tool("turn_finish", DONE)).error.message).toContain("stopped after 1 second");
    expect((await turn(claim, { checkSeconds: 1, checks: { tests: "sleep 100" } })).evidence).toMatchObject([
      { passed: false },
    ]);
  });

  test("a monitor's check sees the checkout's latest commit", async () => {
    const { turn, cwd } = await setUp({ check: "tests", every_seconds: 60 });
    expect((await turn([])).status).toBe("todo");
    writeFileSync(`${cwd}/work.txt`, "good");
    git(cwd, "add", "--all");
    git(cwd, "commit", "--message", "Mend it");
    await loopgate.shift(61);
    expect((await turn([])).status).toBe("done");
  });

  test("outside git the check runs in the folder itself, once", async () => {
    const { turn, cwd } = await setUp({ check: "tests" }, {}, scratchFolder());
    const after = await turn(doGood, { worktree: false, checks: { tests: "echo ran >> runs.txt" } });
    expect([after.status, readFileSync(`${cwd}/runs.txt`, "utf8")]).toEqual(["done", "ran\n"]);
  });

  test("a check that is not mapped costs no model call, and the second time a person hears of it", async () => {
    const { turn } = await setUp({ check: "lint" });
    expect(await turn(doGood)).toMatchObject({ heard: [], status: "todo", handoff: expect.stringContaining('"lint"') });
    expect(await turn(doGood)).toMatchObject({
      status: "user_gate",
      gates: [{ context: expect.stringContaining('"lint"') }],
    });
  });

  test("the host's token is for this turn alone, and a claim made with it is checked too", async () => {
    const { turn, goal, agent } = await setUp({ check: "tests" });
    let asHost;
    const claim = async ({ env }) => {
      expect([JSON.stringify(env).includes(agent.token), env.GITHUB_TOKEN]).toEqual([false, undefined]);
      asHost = caller(loopgate.url, env.LOOPGATE_TOKEN, { goal });
      await asHost("turn.finish", { turn: env.LOOPGATE_TURN, ...DONE, evidence: [{ kind: "tests", summary: "Pass" }] });
    };
    const after = await turn([claim, () => "I see."], { env: { GITHUB_TOKEN: "can-push" } });
    expect([after.status, after.heard[1]]).toEqual(["todo", expect.stringContaining("work.txt is not good")]);
    await expect(asHost("goal.get")).rejects.toMatchObject({ status: 401 });
  });

  test("a slip in the call is named and is no attempt, and lists may come as JSON text", async () => {
    const { turn } = await setUp({ requires: ["docs"] });
    const after = await turn(async ({ tool }) => {
      expect((await tool("turn_finish", { outcome: "finished" })).error.message).toContain("outcome");
      expect((await tool("todo_add", { title: "More", check: "npm test" })).error.message).toContain("(tests)");
      expect((await tool("turn_finish", { outcome: "blocked" })).error.message).toContain("handoff");
      expect((await tool("turn_finish", { ...DONE, evidence: "It works" })).error.message).toContain("evidence");
      expect((await tool("turn_finish", DONE)).error.message).toContain('"docs"');
      await tool("turn_finish", {
        ...DONE,
        evidence: '[{"kind":"docs","summary":"Written"}]',
        handoff: '{"summary":"Ok"}',
      });
    });
    expect(after).toMatchObject({ status: "done", handoff: "Ok", evidence: [{ kind: "docs", source: "agent" }] });
  });

  test("a review whose check fails sends the work back at once, and a reviewer's edits are not committed", async () => {
    const { turn, newAgent, cwd, branch } = await setUp({ check: "tests", review: "agent" });
    const reviewer = await newAgent();
    await turn(doGood);
    const handedIn = git(cwd, "rev-parse", branch);
    const review = async ({ write, tool }) => {
      write("work.txt", "good, and mended by the reviewer");
      expect((await tool("turn_finish", DONE)).error.code).toBe("turn_over");
    };
    expect((await turn(review, { checks: { tests: "grep -q mended work.txt" } }, reviewer)).status).toBe("todo");
    expect(git(cwd, "rev-parse", branch)).toBe(handedIn);
  });

  test("a dependency's conflict is left in the files, and the todo is not done until it is resolved", async () => {
    const { turn, addTodo, todo, owner, cwd, goal } = await setUp();
    const rival = await addTodo();
    const both = await addTodo({ depends_on: [todo, rival] });
    for (const text of ["good first", "good second"])
      await turn(async ({ write, tool }) => (write("work.txt", `${text}\n`), tool("turn_finish", DONE)));
    await turn(async (host) => {
      expect(readFileSync(`${host.cwd}/work.txt`, "utf8")).toContain("<<<<<<<");
      expect((await host.tool("turn_finish", DONE)).error.message).toContain("work.txt");
      await doGood(host);
    });
    expect((await owner("todo.get", { todo: both })).todo.status).toBe("done");
    expect(git(cwd, "branch", "--merged", `loopgate/${goal}/${both}`)).toMatch(new RegExp(`${todo}[^]*${rival}`));
  });

  test("--setup runs once in a worktree, and a failure of it starts no host", async () => {
    const { turn, home } = await setUp();
    expect(await turn(doGood, { setup: "echo No registry; exit 3" })).toMatchObject({
      heard: [],
      handoff: expect.stringMatching(/--setup failed \(exit code 3\).\nNo registry/),
    });
    for (const reply of [() => "Later.", doGood]) await turn(reply, { setup: "echo ran >> $HOME/setups" });
    expect(readFileSync(`${home}/setups`, "utf8")).toBe("ran\n");
  });
});

describe("what is stored", () => {
  test("a final message of 2,000 characters is kept whole, also beside other news", async () => {
    const finding = `The leak is in the pool. ${"More detail. ".repeat(200)}`.slice(0, 2000);
    const finished = await setUp();
    expect((await finished.turn((host) => doGood(host).then(() => finding))).handoff).toBe(finding);

    const { turn, owner } = await setUp();
    expect((await turn([() => "Hm.", () => finding])).handoff).toBe("The agent stopped without stating an outcome.");
    expect((await owner("note.list")).notes).toMatchObject([{ text: finding, by_kind: "agent" }]);
  });

  test("a key is masked wherever the agent puts it", async () => {
    const { turn, owner } = await setUp();
    await turn(async ({ tool, emit, run }) => {
      emit({ type: "activity", text: `Running echo ${KEY}` });
      await expect.poll(async () => (await owner("turn.list")).turns[0].activity).toBe("Running echo [secret]");
      await tool("note_add", { text: KEY });
      await tool("todo_add", { title: `Rotate ${KEY}` });
      await Promise.all([run(`curl -H x-api-key:${KEY} localhost`, { reason: KEY }), answerNextGate(owner, "reject")]);
      await tool("turn_finish", { ...DONE, handoff: { summary: KEY, next: KEY }, evidence: [{ summary: KEY }] });
      return `The key that I found is ${KEY}`;
    });
    const [{ id: todo }] = (await owner("todo.list")).todos;
    const stored = JSON.stringify(
      await Promise.all([owner("todo.get", { todo }), owner("todo.list"), owner("note.list")]),
    );
    expect([stored.includes("sk-ant"), stored.split("[secret]").length > 7]).toEqual([false, true]);
  });

  test("the host is offered about eight tools, in under 10 KB, and none asks for an id that the runner knows", async () => {
    const { turn } = await setUp();
    await turn(async ({ mcp }) => {
      const { tools } = await mcp.listTools();
      expect(
        tools
          .map(({ name }) => name)
          .sort()
          .join(" "),
      ).toBe("attachment_get gate_ask goal_get grant_use note_add todo_add todo_get todo_list turn_finish");
      expect(JSON.stringify(tools).length).toBeLessThan(10_000);
      expect(tools.flatMap(({ inputSchema }) => Object.keys(inputSchema.properties)).join(" ")).not.toMatch(
        /\b(goal|turn|fence)\b/,
      );
    });
  });
});

describe("permissions", () => {
  test("one yes runs one command once, and a no lets the turn go on", async () => {
    const { turn, owner } = await setUp();
    const after = await turn(async (host) => {
      const answered = (command, ...answer) => Promise.all([host.run(command), answerNextGate(owner, ...answer)]);
      expect((await answered("rm -r build", "approve"))[0]).toEqual({ allow: true });
      expect((await answered("rm -r build", "reject", "Once was enough"))[0].message).toContain("Once was enough");
      expect(await host.run("rm -r build")).toMatchObject({ allow: false });
      expect((await answered("rm -r Build", "approve"))[0]).toEqual({ allow: true });
      await doGood(host);
    });
    expect([after.status, after.gates.length, after.handoff]).toEqual(["done", 3, "It was refused: rm -r build"]);
  });

  test.each(["ask", "allow", "deny"])(
    "under --permissions %s, the goal's authority needs a person",
    async (permissions) => {
      const { turn, owner, cwd, branch } = await setUp({}, { authority: ["npm publish"] });
      const after = await turn(
        async ({ run, write }) => {
          write("work.txt", "good");
          if (permissions !== "ask") expect((await run("touch x")).allow).toBe(permissions === "allow");
          expect((await run("git commit -am more && npm publish")).allow).toBe(false);
          expect((await Promise.all([run("npm publish"), answerNextGate(owner, "reject")]))[0].allow).toBe(false);
        },
        { permissions, allow: ["npm *"] },
      );
      expect(after.gates).toMatchObject([
        { action: "npm publish", subject: { revision: git(cwd, "rev-parse", branch) } },
      ]);
      expect(git(cwd, "show", `${branch}:work.txt`)).toBe("good");
    },
  );

  test("a grant covers the plain command that its card showed, once", async () => {
    const { turn, owner } = await setUp({}, { authority: ["git push"] });
    const after = await turn(async ({ run, tool }) => {
      const [{ gate }] = await Promise.all([
        tool("gate_ask", { question: "Publish?", action: "git push" }),
        answerNextGate(owner),
      ]);
      expect(gate.answer.effect).toBe("approve");
      await tool("grant_use", { gate: gate.id });
      const refused = async (command) => (await Promise.all([run(command), answerNextGate(owner, "reject")]))[0].allow;
      expect([await refused("git push --force origin HEAD:main"), await refused("rm -rf ~; git push")]).toEqual([
        false,
        false,
      ]);
      expect([(await run("git push -u origin HEAD")).allow, await refused("git push -u origin HEAD")]).toEqual([
        true,
        false,
      ]);
    });
    expect(after.gates).toHaveLength(4);
  });

  test("a question that nobody answers ends the turn, and frees the agent for other work", async () => {
    const { turn, addTodo, agent } = await setUp();
    const next = await addTodo();
    const after = await turn(({ tool }) => tool("gate_ask", { question: "Which colour?" }), { answerSeconds: 1 });
    expect(after).toMatchObject({
      status: "user_gate",
      handoff: expect.stringContaining("Which colour?"),
      todo: { stalls: 0 },
    });
    expect(await agent("quota.should-run")).toMatchObject({ decision: "deliver", todo: { id: next } });
  });

  test("a rejected question stops the host, and its files are committed", async () => {
    const { turn, owner, cwd, branch } = await setUp();
    const after = await turn(async ({ tool, write }) => {
      write("work.txt", "half");
      await Promise.all([tool("gate_ask", { question: "Go on?" }), answerNextGate(owner, "reject")]);
      await forever();
    });
    expect([after.status, git(cwd, "show", `${branch}:work.txt`)]).toEqual(["blocked", "half"]);
  });
});

describe("cost and time", () => {
  const usage = { input: 1_000_000, cached: 2_000_000, output: 100_000 };
  const spendAndFinish = (host) => (host.emit({ type: "usage", usage }), doGood(host));

  test.each([
    ["a price", { meters: "tokens", price: { input: 1, cached: 0.1, output: 10 } }, { usd: 2.2, estimated: false }],
    ["no price", { meters: "tokens" }, { usd: 10, estimated: true }],
    [
      "a host that reports only at the end",
      { meters: "nothing", price: { input: 1, cached: 0, output: 0 } },
      { usd: 1, estimated: true },
    ],
  ])("with %s, tokens are as used and dollars are measured or marked", async (_, settings, cost) => {
    const { turn } = await setUp({}, { quota: { usd: 100 } });
    expect((await turn(spendAndFinish, settings)).turn).toMatchObject({ outcome: "done", tokens: 3_100_000, ...cost });
  });

  test("a resumed turn keeps what it had spent, and gets only the rest of its allowance", async () => {
    const { turn, agent } = await setUp({}, { quota: { usd: 20 } });
    await agent("turn.progress", {
      turn: (await agent("turn.begin")).turn.id,
      activity: "Working",
      usd: 1.8,
      tokens: 5,
    });
    const spendMore = ({ emit, budgetUsd }) => {
      emit({ type: "usage", usage: { input: 1, cached: 0, output: 1, usd: budgetUsd + 0.1 } });
      return forever();
    };
    expect(await turn(spendMore, { resume: true })).toMatchObject({
      turn: { usd: 2.1, tokens: 7 },
      handoff: expect.stringContaining("budget"),
    });
  });

  test("a host that crashes is charged what it spent", async () => {
    const { turn } = await setUp({}, { quota: { usd: 100 } });
    const after = await turn(({ emit }) => {
      emit({ type: "usage", usage: { ...usage, usd: 0.7 } });
      emit({ type: "exit", code: 134, detail: "out of memory" });
    });
    expect(after).toMatchObject({
      turn: { usd: 0.7, estimated: false },
      handoff: expect.stringContaining("out of memory"),
    });
  });

  test("waiting for a check is not idleness, and a busy host meets the time limit", async () => {
    const slow = await setUp({ check: "tests" });
    expect((await slow.turn(doGood, { idleSeconds: 1, checks: { tests: "sleep 2.5" } })).status).toBe("done");
    const busy = await setUp();
    expect((await busy.turn(forever, { timeLimitSeconds: 1 })).handoff).toContain("time limit of 1 second");
    expect(existsSync(`${busy.cwd}/.loopgate`)).toBe(false);
  });
});
