import { describe, expect, test } from "vitest";
import { proof, refusal, statusOf, takeTurn, why } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();
const at = (revision, kind = "note", passed = true) => ({
  evidence: [{ kind, summary: `${kind} at ${revision}`, passed, ref: "main", revision }],
});

async function started(fields = {}) {
  const goal = await world.newGoal();
  const [builder, todo] = [await goal.agent(), await goal.addTodo(fields)];
  const openGates = async () => (await goal.owner("gate.list", { status: "open" })).gates;
  return { ...goal, builder, todo, openGates, turn: await takeTurn(builder) };
}

test("a todo's check is a kind that it requires, in any letter case", async () => {
  const { turn } = await started({ check: "Tests" });
  expect(await refusal(turn.done({ evidence: [{ summary: "." }] }))).toBe("evidence_required");
  await turn.update(at("a", "tests"));
  expect(await refusal(turn.done(at("b")))).toBe("evidence_stale");
  expect((await turn.done(at("b", "tests"))).todo.status).toBe("done");
});

test("under a runner, only the runner's own pass in this turn, at this commit, proves a check", async () => {
  const { builder, turn, todo } = await started({ check: "tests" });
  const ran = (revision) => ({ evidence: [{ ...at(revision, "tests").evidence[0], source: "runner" }] });
  const { id } = turn.turn;
  const command = builder.withToken((await builder("turn.supervise", { turn: id })).token);
  expect(await refusal(command("turn.finish", { turn: id, outcome: "done", ...ran("a") }))).toBe("forbidden");
  await command("turn.finish", { turn: id, outcome: "done", ...at("a", "tests") });
  expect(await statusOf(builder, todo)).toBe("running");
  expect(await refusal(turn.done(at("a", "tests")))).toBe("evidence_required");
  await turn.finish("continue", ran("a"));

  const next = await takeTurn(builder);
  await builder("turn.supervise", { turn: next.turn.id });
  expect(await refusal(next.done(at("a")))).toBe("evidence_required");
  await next.update(ran("a"));
  expect(await refusal(next.done(at("b")))).toBe("evidence_stale");
  expect((await next.done(ran("b"))).todo.status).toBe("done");
});

describe("a kind that failed in a work turn", () => {
  async function failed() {
    const goal = await started();
    await goal.turn.update(at("a"));
    await goal.turn.finish("continue", at("b", "tests", false));
    return { ...goal, turn: await takeTurn(goal.builder) };
  }

  test("stays required after a new commit, until it passes", async () => {
    const { turn } = await failed();
    expect(turn.brief.todo.failing).toEqual(["tests"]);
    expect(await refusal(turn.done(at("c")))).toBe("evidence_required");
    expect((await turn.done(at("c", "tests"))).todo).toMatchObject({ status: "done", failing: [] });
  });

  test("is not mended by moving the ref away and back, by a pass at an old commit, or by a pass with no ref", async () => {
    const { turn, builder } = await failed();
    for (const main of ["c", "b"]) await builder("state.refresh", { revisions: { main } });
    await turn.update(at("a", "tests"));
    await turn.update({ evidence: [{ kind: "tests", summary: "Trust me" }] });
    expect(await refusal(turn.done(at("b")))).toBe("evidence_required");
  });

  test("is not mended by the agent's own edit, cancel or reopening", async () => {
    const builder = await (await world.newGoal()).agent();
    const todo = (await builder("todo.add", { title: "Mine" })).todo.id;
    const evidence = [{ kind: "tests", summary: "Red", passed: false }];
    await (await takeTurn(builder)).finish("continue", { evidence });
    await builder("todo.edit", { todo, description: "Other", requires: ["note"] });
    for (const name of ["todo.reopen", "todo.cancel", "todo.reopen"]) await builder(name, { todo });
    expect(await refusal((await takeTurn(builder)).done())).toBe("evidence_required");
  });

  test.each([
    ["todo.reopen", {}],
    ["todo.edit", { requires: ["note"] }],
    ["todo.edit", { check: "note" }],
  ])("is cleared by an owner's %s %j, even while the failure is fresh", async (name, fields) => {
    const { turn, owner, todo } = await failed();
    expect((await owner("todo.edit", { todo, priority: "P0" })).todo.failing).toEqual(["tests"]);
    await owner(name, { todo, ...fields });
    expect((await turn.done(at("b"))).todo.status).toBe("done");
  });

  test("is unlike a reviewer's failure, which ends with its commit", async () => {
    const { turn, agent, builder } = await started({ review: "agent" });
    const reviewer = await agent();
    await turn.done(at("a"));
    await (await takeTurn(reviewer)).finish("continue", at("a", "review", false));
    expect((await (await takeTurn(builder)).done(at("b"))).todo.status).toBe("review");
  });
});

describe("once a person's review has been opened, every later attempt needs one", () => {
  const ENDINGS = {
    "a request for changes": ({ owner }, gate) =>
      owner("gate.answer", { gate, option: "revise", comment: "This deletes user data. Do not ship" }),
    "a ref that moved": ({ builder }) => builder("state.refresh", { revisions: { main: "b" } }),
    "a withdrawal": ({ owner }, gate) => owner("gate.withdraw", { gate }),
    async "an acceptance and a reopening"({ owner, todo }, gate) {
      await owner("gate.answer", { gate, option: "accept" });
      await owner("todo.reopen", { todo });
    },
  };

  test.each(Object.entries(ENDINGS))("after %s", async (_name, end) => {
    const goal = await started();
    await goal.turn.finish("review", at("a"));
    await end(goal, (await goal.openGates())[0].id);
    await goal.builder("state.refresh", { revisions: { main: "a" } });
    expect((await (await takeTurn(goal.builder)).done(at("a"))).todo.status).toBe("review");
    expect(await goal.openGates()).toMatchObject([{ kind: "review" }]);
  });

  test("also if the runner chose the person, and an agent then accepts", async () => {
    const { turn, owner, agent, builder, todo, openGates } = await started({ review: "agent" });
    const reviewer = await agent();
    await turn.finish("review", { evidence: proof, reviewer: "person" });
    await owner("gate.answer", { gate: (await openGates())[0].id, option: "revise", comment: "Do the work" });
    await (await takeTurn(builder)).done();
    await (await takeTurn(reviewer)).done();
    expect(await statusOf(owner, todo)).toBe("review");
    expect(await openGates()).toMatchObject([{ kind: "review" }]);
  });

  test("and the agent cannot cancel its own todo in order to add it again", async () => {
    const { owner, agent } = await world.newGoal();
    const builder = await agent();
    const todo = (await builder("todo.add", { title: "Mine" })).todo.id;
    const [gate] = (await (await takeTurn(builder)).finish("review", { evidence: proof })).todo.gates;
    await owner("gate.answer", { gate, option: "revise", comment: "Do not ship" });
    expect(await refusal(builder("todo.cancel", { todo }))).toBe("forbidden");
  });
});

test.each([
  [{ priority: "P0" }, {}, "review"],
  [{ write_scope: ["src"], capabilities: ["rust"], key: "k" }, {}, "review"],
  [{ title: "Renamed" }, { description: "The work" }, "review"],
  [{ title: "Renamed" }, {}, "todo"],
  [{ description: "Other work" }, {}, "todo"],
  [{ requires: ["lint"] }, {}, "todo"],
  [{ check: "tests" }, {}, "todo"],
])("an edit of %j to a todo with %j in review leaves it as %s", async (edit, fields, status) => {
  for (const handedIn of [{ evidence: proof }, at("a")]) {
    const { turn, owner, todo } = await started(fields);
    await turn.finish("review", handedIn);
    await owner("todo.move", { todo });
    expect((await owner("todo.edit", { todo, ...edit })).todo).toMatchObject({
      status,
      in_review: status === "review",
    });
    const [{ stale }] = (await owner("todo.get", { todo })).evidence;
    expect(stale).toBe(status === "todo" && handedIn.evidence === proof);
  }
});

describe("an agent cannot undo what a person set on its todo", () => {
  const later = "2031-01-01T00:00:00.000Z";
  async function agentsTodo() {
    const goal = await world.newGoal();
    const builder = await goal.agent();
    return { ...goal, builder, todo: (await builder("todo.add", { title: "Mine" })).todo.id };
  }

  test.each([
    ["check", "tests"],
    ["not_before", later],
    ["priority", "P3"],
    ["description", "Keep the old API"],
    ["write_scope", ["docs"]],
    ["capabilities", ["rust"]],
    ["every_seconds", 600],
    ["key", "theirs"],
    ["depends_on", null],
  ])("%s", async (field, value) => {
    const { owner, builder, todo, addTodo } = await agentsTodo();
    await owner("todo.edit", { todo, [field]: value ?? [await addTodo()] });
    expect(await refusal(builder("todo.edit", { todo, [field]: null }))).toBe("forbidden");
    expect(await refusal(builder("todo.cancel", { todo }))).toBe("forbidden");
    expect((await builder("todo.edit", { todo, title: "Still mine" })).todo.person_fields).toEqual([field]);
  });

  test("a cleared field, its place in the list, or its reopening", async () => {
    const { owner, builder, todo } = await agentsTodo();
    await builder("todo.cancel", { todo });
    await owner("todo.reopen", { todo });
    expect(await refusal(builder("todo.cancel", { todo }))).toBe("forbidden");
    await owner("todo.move", { todo });
    expect(await refusal(builder("todo.move", { todo }))).toBe("forbidden");
    await owner("todo.edit", { todo, not_before: null });
    expect(await refusal(builder("todo.edit", { todo, not_before: later }))).toBe("forbidden");
  });

  test.each(["done", "blocked"])("its reopening after it was %s", async (outcome) => {
    const { owner, builder, todo } = await agentsTodo();
    await (await takeTurn(builder)).finish(outcome, { evidence: [{ summary: "Tried" }], handoff: { summary: "Over" } });
    await owner("todo.reopen", { todo });
    expect(await refusal(builder("todo.cancel", { todo }))).toBe("forbidden");
  });

  test("but it may ask more of itself", async () => {
    const { owner, builder, todo } = await agentsTodo();
    await owner("todo.edit", { todo, requires: ["tests"] });
    expect((await builder("todo.edit", { todo, requires: ["tests", "lint"] })).todo.requires).toHaveLength(2);
  });

  test.each([
    ["a review", {}, "review"],
    ["a monitor's turn", { every_seconds: 600 }, "continue"],
  ])("not_before outlasts %s and a moved ref", async (_name, fields, outcome) => {
    const { turn, owner, builder, todo } = await started(fields);
    await owner("todo.edit", { todo, not_before: later });
    await turn.finish(outcome, at("a"));
    await builder("state.refresh", { revisions: { main: "b" } });
    expect(await refusal(builder("todo.claim", { todo }))).toBe("not_due");
  });

  test("a follow-up with its key changes nothing", async () => {
    const { turn, owner, addTodo } = await started();
    const todo = await addTodo({ key: "next", check: "tests" });
    await turn.done({ handoff: { ...why, todos: [{ title: "Easier", key: "next" }] } });
    expect((await owner("todo.get", { todo })).todo.check).toBe("tests");
  });
});

test("todo.add says whether it created the todo", async () => {
  const { owner } = await world.newGoal();
  const first = await owner("todo.add", { title: "Once", key: "once" });
  expect(first.created).toBe(true);
  expect(await owner("todo.add", { title: "Twice", key: "once" })).toEqual({ todo: first.todo, created: false });
});
