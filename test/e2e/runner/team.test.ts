import { expect, onTestFinished, test } from "vitest";
import { HANG, isRunning, workshop } from "../../agent/runner/support.ts";
import { git } from "../../support/scratch.ts";
import { startTestService } from "../../support/service.ts";
import { startSlack } from "../../support/slack/index.ts";

// Each todo writes a file named for it, and fails unless its dependencies' files are in its worktree.
// The first turn on part-5 leaves half its work and hangs, to be killed.
const SCRIPT = `
brief=$(cat); part=$(echo "$brief" | sed -n '1s/.*: //p')
echo "$part" >> $OUT/starts
for needed in $(echo "$brief" | sed -n 's/^Needs://p'); do test -f $needed.txt || exit 1; done
if [ $part = part-5 ] && [ ! -f half.txt ]; then echo half > half.txt; ${HANG}; fi
echo done > $part.txt; echo $part > $OUT/$LOOPGATE_TODO`;
const CHECK = "built=test -f $(cat $OUT/$LOOPGATE_TODO).txt";

test("three runners finish 20 todos in git, through a gate in Slack and the death of one of them", async () => {
  const slack = await startSlack({ rateLimits: false });
  const loopgate = await startTestService({ env: slack.env, worker: true });
  onTestFinished(() => loopgate.stop().then(() => slack.close()));
  slack.deliverTo(loopgate.url);
  const { owner, agent, addTodo, goal } = await loopgate.newGoal({}, { slack_user_id: "U0OWNER" });
  await owner("channel.bind", { platform: "slack", channel: "C0TEAM" });

  // A tree that fans out from part-0, and a last todo that needs all the rest.
  const todos = [];
  for (let n = 0; n < 20; n++) {
    const needs = n === 19 ? [...todos.keys()] : n > 0 ? [Math.floor((n - 1) / 3)] : [];
    const description = `Needs: ${needs.map((one) => `part-${one}`).join(" ")}`;
    todos.push(
      await addTodo({ title: `part-${n}`, description, check: "built", depends_on: needs.map((one) => todos[one]) }),
    );
  }
  await owner("gate.ask", { question: "May the build start?", todo: todos[0] });

  const { runner, note, cwd } = workshop(loopgate.url);
  const agents = [await agent(), await agent(), await agent()];
  const runners = agents.map((one) => runner(one, ["--worktree", "--check", CHECK], SCRIPT));
  for (const { output } of runners) await expect.poll(output).toContain("ask (gate_open)");
  const card = () => slack.cards("C0TEAM").find(({ text }) => text.includes("May the build start?"));
  await expect.poll(card).toBeDefined();
  expect([note("starts"), (await owner("turn.list")).turns]).toEqual(["", []]);

  await slack.press(card(), "Approve", "U0OWNER");
  await expect.poll(() => note("pid")).not.toBe("");
  const { holder } = (await owner("todo.get", { todo: todos[5] })).todo;
  const [killed] = runners.splice(
    agents.findIndex(({ id }) => id === holder),
    1,
  );
  killed.child.kill("SIGKILL");
  await expect.poll(() => isRunning(note("pid"))).toBe(false);

  // Only when the peers are idle does the clock move, so that the lease that ends is the dead runner's alone.
  const counts = async () => (await owner("goal.get")).goal.counts;
  await expect.poll(counts, { timeout: 90_000 }).toMatchObject({ done: 15, running: 1 });
  await loopgate.shift(301);
  await expect.poll(counts, { timeout: 90_000 }).toMatchObject({ done: 20 });

  const { turns } = await owner("turn.list", { todo: todos[5] });
  expect(turns).toMatchObject([{ agent: holder, outcome: "expired" }, { outcome: "done" }]);
  expect(turns[1].agent).not.toBe(holder);
  expect(note("starts").split("\n")).toHaveLength(21);
  expect((await owner("gate.list")).gates).toMatchObject([{ answer: { via: "slack", by: owner.id } }]);

  const branch = `loopgate/${goal}/${todos[19]}`;
  expect(git(cwd, "ls-tree", "--name-only", branch).split("\n").sort()).toEqual(
    ["README.md", "half.txt", ...todos.map((_, n) => `part-${n}.txt`)].sort(),
  );
  expect((await owner("todo.get", { todo: todos[19] })).evidence).toMatchObject([
    { ref: `team/app#${branch}`, revision: git(cwd, "rev-parse", branch) },
  ]);
  expect(git(cwd, "status", "--porcelain")).toBe("");

  await owner("goal.close");
  expect(await Promise.all(runners.map(({ exited }) => exited))).toEqual([0, 0]);
}, 240_000);
