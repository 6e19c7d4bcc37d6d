import { afterEach, beforeEach, expect, test } from "vitest";
import { shell } from "../../support/cli.ts";
import { writeFiles } from "../../support/scratch.ts";
import { caller, startTestService } from "../../support/service.ts";
import { INDEX, loopxProject, replacing, STATE } from "./fixture.ts";

let loopgate;
beforeEach(async () => {
  loopgate = await startTestService();
});
afterEach(() => loopgate.stop());

const goal = "site-search";
const cliIn = ({ folder, home }, token = loopgate.service.adminToken) =>
  shell({ LOOPGATE_URL: loopgate.url, LOOPGATE_TOKEN: token }, { cwd: folder, home });
const goals = async () => (await loopgate.admin("goal.list")).goals;
const read = (name, fields = {}) => loopgate.admin(name, { goal, ...fields });

test("a dry run writes nothing, an import gives what it reported, work goes on, and a second run adds nothing", async () => {
  const cli = cliIn(loopxProject());
  const [planned] = (await cli("import loopx . --dry-run --json")).json().goals;
  expect(planned).toMatchObject({
    runs: 2,
    slots_spent: 3,
    open_gates: [{ question: "May the index go live?", todo: "Switch the index on" }],
  });
  expect(await goals()).toEqual([]);

  expect(await cli("import loopx .")).toMatchObject({ code: 0, out: expect.stringContaining("task-leases") });
  expect(await goals()).toMatchObject([
    { language: "zh", status: "paused" },
    {
      id: goal,
      owners: ["operator"],
      quota: { slots: 36, window_seconds: 21_600, slots_used: 0 },
      counts: { todo: 4, user_gate: 1, blocked: 3, done: 1, cancelled: 1 },
    },
  ]);
  const { todos } = await read("todo.list");
  const titleOf = (id) => todos.find((todo) => todo.id === id).title;
  for (const { title, status, priority, depends_on, evidence } of planned.todos) {
    const stored = await read("todo.get", { todo: todos.find((todo) => todo.title === title).id });
    expect([
      stored.todo.status,
      stored.todo.priority,
      stored.todo.depends_on.map(titleOf),
      stored.evidence.map((one) => one.summary),
    ]).toEqual([status, priority ?? "P2", depends_on, evidence]);
  }
  expect((await read("gate.list")).gates).toMatchObject([
    { status: "open" },
    { status: "answered", answer: { by: "loopx", at: "2026-03-01T09:00:00.000Z" } },
  ]);

  const history = await read("event.list", { limit: 200 });
  expect(history.events.filter(({ type }) => type === "import.run")).toHaveLength(2);
  expect((await cli("import loopx .")).out).toContain("imported before. Nothing was added.");
  expect(await read("event.list", { limit: 200 })).toEqual(history);

  const indexer = caller(loopgate.url, (await loopgate.admin("token.rotate", { agent: "indexer" })).token, { goal });
  const { turn, brief } = await indexer("turn.begin");
  expect(brief).toMatchObject({
    todo: { title: "Rank titles above body text" },
    handoff: { summary: "Try stemming next" },
  });
  await indexer("turn.finish", { turn: turn.id, outcome: "done", evidence: [{ summary: "Ranked" }] });
  expect((await indexer("quota.should-run")).todo.title).toContain("Explain the");
  expect((await cliIn(loopxProject(), indexer.token)("import loopx .")).code).toBe(3);
});

test("a clash in the last goal, or a damaged file, leaves nothing behind", async () => {
  const damaged = await cliIn(loopxProject(replacing(INDEX, '"Wait"', "Wait")))("import loopx .");
  expect(damaged).toMatchObject({ code: 2, err: expect.stringContaining("index.jsonl:6") });

  const cli = cliIn(loopxProject());
  const [, last] = (await cli("import loopx . --dry-run --json")).json().goals;
  await loopgate.admin("goal.create", { id: last.id, objective: "Someone else's" });
  expect(await cli("import loopx .")).toMatchObject({
    code: 5,
    err: expect.stringContaining("did not come from LoopX"),
  });
  expect(await goals()).toHaveLength(1);
  await expect(loopgate.admin("token.rotate", { agent: "indexer" })).rejects.toMatchObject({ code: "not_found" });
});

test("long text is kept, a long history fits, and recent spends count until they leave the window", async () => {
  const [title, evidence] = ["长".repeat(30_000), "e".repeat(4500)];
  const source = loopxProject((text, name) =>
    name === STATE ? text.replace("Build the index", title).replace("412%20pages%20indexed", evidence) : text,
  );
  const run = (n) => ({
    generated_at: "2026-03-01T10:00:00Z",
    classification: "step",
    recommended_action: "x".repeat(2000),
    json_path: `${n}.json`,
  });
  const spend = {
    generated_at: new Date().toISOString(),
    classification: "quota_slot_spent",
    json_path: "/gone/2-spent.json",
  };
  writeFiles(source.folder, {
    [INDEX]: [...Array.from({ length: 600 }, (_, n) => run(n)), spend].map((line) => JSON.stringify(line)).join("\n"),
  });

  expect((await cliIn(source)("import loopx . --goal site-search --json")).json().goals).toMatchObject([{ runs: 600 }]);
  const stored = await read("todo.get", { todo: (await read("todo.list", { status: "done" })).todos[0].id });
  expect([...stored.todo.title]).toHaveLength(500);
  expect(stored.todo.description).toBe(title);
  expect(stored.evidence.map(({ summary }) => summary).join("")).toBe(evidence);

  expect((await read("goal.get")).goal.quota.slots_used).toBe(3);
  await loopgate.shift(6 * 3600 + 60);
  expect((await read("goal.get")).goal.quota.slots_used).toBe(0);
});
