import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { bulkHistory } from "../../console/bulk.ts";
import { plantedGoal } from "../../e2e/console/planted.ts";
import { builtCli } from "../../support/process.ts";
import { startTestService } from "../../support/service.ts";

const HOUR = 3600;
const evidence = [{ summary: "Passes" }];

let world;
let planted;
beforeAll(async () => {
  world = await startTestService();
  planted = await plantedGoal(world, "hunter2", (field) => `hunter2 ${field}`);
});
afterAll(() => world.stop());

const inHours = (seconds) =>
  Object.fromEntries(Object.entries(seconds).map(([name, value]) => [name, Math.round(value / HOUR)]));

function stringsIn(value) {
  if (typeof value === "string") return [value];
  return Object.values(value ?? {}).flatMap(stringsIn);
}

test("a secret planted in every free-text field and name appears nowhere in the public export", async () => {
  const reply = await planted.person("trajectory.export");
  expect([reply.trajectory.turns.length, reply.trajectory.gates.length, reply.trajectory.todos.length]).toEqual([
    2, 2, 2,
  ]);
  expect(JSON.stringify(reply)).not.toMatch(/hunter2|example\.com|(todo|turn|gate)_\w{12}/i);
  const words = stringsIn(reply.trajectory).filter((text) => !/^[\d-]{10}T[\d:.]{12}Z$/.test(text));
  expect([...new Set(words)].sort().join(" ")).toBe(
    "answered blocked continue gate open person question revise todo turn user_gate work",
  );
});

test("an owner may opt in to the objective, names, titles and questions, and to nothing more", async () => {
  const reply = await planted.person("trajectory.export", { include_text: true });
  expect([...new Set(stringsIn(reply.trajectory).filter((text) => text.includes("hunter2")))].sort()).toEqual([
    "hunter2 first question",
    "hunter2 follow-up",
    "hunter2 objective",
    "hunter2 question",
    "hunter2 title",
    "hunter2-agent",
    "hunter2-goal",
  ]);
  expect(reply.svg).toContain("hunter2 objective");
  await expect(planted.builder("trajectory.export", { include_text: true })).rejects.toMatchObject({
    code: "forbidden",
  });
});

test("the period is divided into work and each kind of wait, and a lease held under a gate is not work", async () => {
  const { owner, agent, addTodo } = await world.newGoal({
    quota: { slots: 1, window_seconds: 10 * HOUR },
    max_turn_seconds: 86_400,
  });
  const builder = await agent();
  await addTodo();
  await world.shift(HOUR);
  const { turn } = await builder("turn.begin", { ttl_seconds: 86_400 });
  await world.shift(2 * HOUR);
  await builder("turn.finish", { turn: turn.id, outcome: "continue" });
  await world.advance(8 * HOUR);
  await owner("goal.update", { quota: { slots: 9 } });
  const second = await builder("turn.begin", { ttl_seconds: 86_400 });
  const { gate } = await builder("gate.ask", { question: "Go on?" });
  await world.shift(3 * HOUR);
  await owner("gate.answer", { gate: gate.id, option: "approve" });
  await world.shift(4 * HOUR);
  await builder("turn.finish", { turn: second.turn.id, outcome: "done", evidence });
  await owner("goal.pause");
  await world.shift(5 * HOUR);
  await owner("goal.close");
  await world.shift(50 * HOUR);

  const { trajectory } = await owner("trajectory.export");
  expect(inHours(trajectory.seconds)).toEqual({ idle: 1, worked: 6, quota: 8, gate: 3, paused: 5 });
  expect(trajectory.waits.map(({ cause }) => cause)).toEqual(["quota", "gate", "paused"]);

  const after = (hours) => new Date(Date.parse(trajectory.from) + hours * HOUR * 1000).toISOString();
  const part = await owner("trajectory.export", { from: after(10), to: after(16) });
  expect(inHours(part.trajectory.seconds)).toEqual({ idle: 0, worked: 2, quota: 1, gate: 3, paused: 0 });
  await expect(owner("trajectory.export", { from: after(2), to: after(1) })).rejects.toThrow(
    /to: must be later than from/,
  );
});

test("a follow-up points to the turn that gave rise to it, and a handoff to the agent that came next", async () => {
  const { owner, agent, addTodo } = await world.newGoal();
  const [first, second] = [await agent(), await agent()];
  await addTodo();
  await first("turn.begin");
  const { turn } = await first("turn.begin", { resume: true });
  await first("turn.finish", {
    turn: turn.id,
    outcome: "continue",
    handoff: { summary: "Half", todos: [{ title: "More" }] },
  });
  await second("turn.begin");

  const { trajectory } = await owner("trajectory.export");
  expect(trajectory.turns).toMatchObject([
    { agent: 0, todo: 0, handoff: { to: 1 } },
    { agent: 1, todo: 0, outcome: null, handoff: null },
  ]);
  expect(trajectory.todos.map(({ origin }) => origin)).toEqual([
    { kind: "person", todo: null, turn: null, gate: null },
    { kind: "turn", todo: 0, turn: 0, gate: null },
  ]);
});

test("a goal with no turns, or a period outside its life, still gives a picture", async () => {
  const { owner } = await world.newGoal({ language: "zh" });
  for (const period of [{}, { to: "1999-01-01T00:00:00Z" }, { from: "2999-01-01T00:00:00Z" }]) {
    const { svg } = await owner("trajectory.export", period);
    expect(svg).toContain("智能体轨迹");
    expect(svg).not.toMatch(/NaN|Infinity|undefined/);
  }
});

test("at 300 hours and 5,000 turns, the data is whole and the picture is summed into few shapes", async () => {
  const team = await world.newGoal();
  await bulkHistory(world, team, { count: 5000, hours: 300, agents: 6 });
  const { trajectory, svg } = await team.owner("trajectory.export");
  expect(trajectory).toMatchObject({ truncated: false, turns: { length: 5001 } });
  expect(svg).toContain("Each bar sums");
  expect(svg.match(/<(rect|path|circle)/g).length).toBeLessThan(600);
});

test("past 20,000 turns it keeps the latest, and says so", async () => {
  const team = await world.newGoal();
  await bulkHistory(world, team, { count: 20_500, hours: 900, agents: 40 });
  const { trajectory, svg } = await team.owner("trajectory.export");
  expect(trajectory).toMatchObject({ truncated: true, turns: { length: 20_000 } });
  expect(svg).toContain("Earlier work is left out.");
  expect(svg).toContain(">17 more<");
});

test("loopgate trajectory export writes both files, and refuses a format that it does not know", async () => {
  const cwd = world.env.LOOPGATE_DATA_DIR;
  const env = { LOOPGATE_URL: world.url, LOOPGATE_TOKEN: planted.owner.token, LOOPGATE_DATA_DIR: cwd };
  const cli = await builtCli();
  const run = (...args) =>
    promisify(execFile)(process.execPath, [cli, "trajectory", "export", "--goal", planted.goal, ...args], { cwd, env });
  await run("--out", "a.SVG", "--out", "a.json");
  const [svg, json] = await Promise.all(["a.SVG", "a.json"].map((file) => readFile(join(cwd, file), "utf8")));
  expect(svg).toMatch(/^<svg .*<\/svg>\n$/);
  expect(JSON.parse(json).turns).toHaveLength(2);
  expect(svg + json).not.toContain("hunter2");
  expect((await run("--include-text")).stdout).toContain("hunter2 objective");
  await expect(run("--out", "a.png")).rejects.toThrow(/must end in .svg or .json/);
});
