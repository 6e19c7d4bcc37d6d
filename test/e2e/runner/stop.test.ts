import { mkdirSync } from "node:fs";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { readSettings } from "../../../src/core/runtime/settings.ts";
import { startService } from "../../../src/server/start.ts";
import { HANG, isRunning, workshop } from "../../agent/runner/support.ts";
import { freePort } from "../../support/servers.ts";
import { startTestService } from "../../support/service.ts";

const loopgate = await startTestService();
afterAll(() => loopgate.stop());

test.each([
  ["the lease is revoked", ({ owner, todo }) => owner("lease.revoke", { todo }), { outcome: "expired" }],
  ["the goal is paused", ({ owner }) => owner("goal.pause"), { outcome: "continue" }],
  [
    "the turn's time is up",
    ({ owner }) => owner("goal.update", { max_turn_seconds: 1 }),
    { outcome: expect.any(String) },
  ],
  ["the runner is stopped", ({ running }) => running.child.kill("SIGTERM"), { outcome: "continue" }],
  ["the runner is killed", ({ running }) => running.child.kill("SIGKILL"), {}],
])("every descendant of the command is stopped when %s", async (_, act, turn) => {
  const { agent, addTodo, owner } = await loopgate.newGoal();
  const [todo, { runner, note }] = [await addTodo(), workshop(loopgate.url)];
  const running = runner(await agent(), ["--once", "--ttl", "6s"], HANG);
  await expect.poll(() => note("pid")).not.toBe("");
  expect(isRunning(note("pid"))).toBe(true);

  await act({ owner, todo, running });
  await running.exited;
  await expect.poll(() => isRunning(note("pid"))).toBe(false);
  expect((await owner("turn.list")).turns).toMatchObject([turn]);
});

test("a command that ignores signals is killed when time is up", async () => {
  const { agent, addTodo } = await loopgate.newGoal({ max_turn_seconds: 2 });
  const [, { runner, note }] = [await addTodo(), workshop(loopgate.url)];
  expect(await runner(await agent(), ["--once"], `trap "" INT TERM; ${HANG}`).exited).toBe(0);
  expect(note("pid") !== "" && isRunning(note("pid"))).toBe(false);
});

test("the runner rides out a restart of the service, idle and in a turn, and exits when the goal is closed", async ({
  skip,
}) => {
  skip(!loopgate.env.DATABASE_URL, "a second service needs Postgres");
  const settings = readSettings({ ...loopgate.env, PORT: String(await freePort()) });
  let service = await startService(settings, { http: true, worker: false });
  onTestFinished(() => service.stop());
  const { agent, addTodo, owner } = await loopgate.newGoal();
  const { runner, note, out } = workshop(service.url);
  const running = runner(
    await agent(),
    [],
    "echo start >> $OUT/starts; until [ -d $OUT/go ]; do sleep 0.05; done; echo end > $OUT/end",
  );

  await expect.poll(running.output).toContain("nothing_to_do");
  await service.stop();
  await expect.poll(running.output).toContain("Cannot reach");
  const todo = await addTodo();
  service = await startService(settings, { http: true, worker: false });

  await expect.poll(() => note("starts")).toBe("start");
  await service.stop();
  mkdirSync(`${out}/go`);
  await expect.poll(() => note("end")).toBe("end");
  service = await startService(settings, { http: true, worker: false });

  await expect.poll(async () => (await owner("todo.get", { todo })).todo.status).toBe("done");
  await owner("goal.close");
  expect([await running.exited, note("starts")]).toEqual([0, "start"]);
});
