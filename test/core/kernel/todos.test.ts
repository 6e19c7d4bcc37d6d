import { describe, expect, test } from "vitest";
import { expectRefused, refusal, statusOf, takeTurn, verdict, why } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

describe("blocks and dependencies", () => {
  test("blocked needs a handoff, and lasts until any agent reopens it", async () => {
    const { owner, agent, addTodo } = await world.newGoal();
    const [first, second, todo] = [await agent(), await agent(), await addTodo()];
    const turn = await takeTurn(first);
    await expect(turn.finish("blocked")).rejects.toThrow(/invalid_input: handoff/);
    await expect(turn.update({ status: "blocked" })).rejects.toThrow(/invalid_input: handoff/);
    await expect(turn.update({ status: "todo" })).rejects.toThrow(/invalid_input: status/);
    expect((await turn.finish("blocked", { handoff: why })).todo).toMatchObject({
      status: "blocked",
      blocked_reason: why.summary,
    });
    await owner("todo.edit", { todo, priority: "P0" });
    expect(await statusOf(owner, todo)).toBe("blocked");
    expect((await second("todo.reopen", { todo })).todo.status).toBe("todo");
  });

  test("a todo waits for all of its dependencies, is blocked by a cancelled one, and waits again for a reopened one", async () => {
    const { owner, agent, addTodo } = await world.newGoal();
    const [builder, a, b] = [await agent(), await addTodo(), await addTodo()];
    const todo = await addTodo({ depends_on: [a, b], priority: "P0" });
    await (await takeTurn(builder)).done();
    expect((await owner("todo.get", { todo })).todo).toMatchObject({
      status: "todo",
      depends_on: [a, b],
      waiting_on: [b],
    });
    await owner("todo.cancel", { todo: b });
    expect(await statusOf(owner, todo)).toBe("blocked");
    expect(await refusal(owner("todo.reopen", { todo }))).toBe("dependencies");
    await owner("todo.reopen", { todo: b });
    await (await takeTurn(builder)).done();
    expect((await builder("quota.should-run")).todo.id).toBe(todo);
    await owner("todo.reopen", { todo: a });
    expect(await refusal(builder("todo.claim", { todo }))).toBe("dependencies");
  });

  test("a cycle, however long, is refused, and so is a dependency from another goal", async () => {
    const { owner, addTodo } = await world.newGoal();
    const a = await addTodo();
    const c = await addTodo({ depends_on: [await addTodo({ depends_on: [a] })] });
    await expectRefused(owner, "dependency_cycle", () => owner("todo.edit", { todo: a, depends_on: [c] }));
    await expectRefused(owner, "dependency_cycle", () => owner("todo.edit", { todo: a, depends_on: [a] }));
    const foreign = await (await world.newGoal()).addTodo();
    await expectRefused(owner, "not_found", () => addTodo({ depends_on: [foreign] }));
  });

  test("cancelling ends the holder's turn and withdraws the todo's gates", async () => {
    const { owner, agent, addTodo } = await world.newGoal();
    const [builder, todo] = [await agent(), await addTodo()];
    const turn = await takeTurn(builder);
    await builder("gate.ask", { question: "Go on?" });
    await owner("todo.cancel", { todo });
    expect(await owner("todo.get", { todo })).toMatchObject({
      todo: { status: "cancelled", holder: null },
      gates: [{ status: "withdrawn" }],
    });
    expect(await refusal(turn.done())).toBe("lease_lost");
    expect(await verdict(builder)).toBe("quiet nothing_to_do");
  });
});

describe("what an agent may change", () => {
  const changes = [
    ["todo.edit", { title: "Easier" }],
    ["todo.cancel", {}],
    ["todo.reopen", {}],
    ["todo.move", {}],
  ];

  test.each(changes)(
    "%s is refused on another's todo, and on its own once a gate covers or has rejected it",
    async (name, fields) => {
      const { owner, agent, person, addTodo } = await world.newGoal();
      const builder = await agent();
      const owners = await addTodo();
      await expectRefused(owner, "forbidden", () => builder(name, { todo: owners, ...fields }));
      expect(await refusal((await person("member"))(name, { todo: owners, ...fields }))).toBe("forbidden");

      const todo = (await builder("todo.add", { title: "Mine" })).todo.id;
      const { gate } = await builder("gate.ask", { question: "Go on?", todo });
      await expectRefused(owner, "forbidden", () => builder(name, { todo, ...fields }));
      await owner("gate.answer", { gate: gate.id, option: "reject" });
      await expectRefused(owner, "forbidden", () => builder(name, { todo, ...fields }));
    },
  );

  test("it may edit, cancel and reopen its own, and raise the bar but never lower it", async () => {
    const { owner, agent } = await world.newGoal();
    const builder = await agent();
    const todo = (await builder("todo.add", { title: "Mine", requires: ["test"], review: "agent" })).todo.id;
    await builder("todo.edit", { todo, title: "Still mine", requires: ["test", "lint"], review: "person" });
    for (const lower of [{ requires: ["test"] }, { requires: null }, { review: "agent" }, { review: null }]) {
      await expectRefused(owner, "forbidden", () => builder("todo.edit", { todo, ...lower }));
    }
    expect((await builder("todo.cancel", { todo })).todo.status).toBe("cancelled");
    expect((await builder("todo.reopen", { todo })).todo).toMatchObject({ status: "todo", title: "Still mine" });
    expect((await owner("todo.edit", { todo, requires: [], review: null })).todo).toMatchObject({
      requires: [],
      review: null,
    });
  });
});

describe("write scopes", () => {
  test.each([
    ["src/**", "src/api/routes.ts", true],
    ["src/api", "src", true],
    ["src/**", "src/**", true],
    ["./src\\api/", "src/api/**", true],
    ["**", "docs", true],
    ["src/**", "src2/**", false],
    ["src/a%", "src/ab", false],
    ["src/api", "src/apis", false],
  ])("%s and %s overlap: %s", async (held, wanted, overlap) => {
    const { agent, addTodo } = await world.newGoal();
    const [first, second] = [await agent(), await agent()];
    await addTodo({ write_scope: [held] });
    const todo = await addTodo({ write_scope: ["other", wanted] });
    await takeTurn(first);
    expect((await second("quota.should-run")).should_run).toBe(!overlap);
    expect(await refusal(second("todo.claim", { todo }))).toBe(overlap ? "scope_conflict" : "not refused");
  });

  test.each(["/etc", "../up", "src/../..", "C:\\code", "src/*.ts", "a/**/b"])(
    "%s is not a write scope",
    async (path) => {
      const { addTodo } = await world.newGoal();
      await expect(addTodo({ write_scope: [path] })).rejects.toThrow(/invalid_input: write_scope\[0\]/);
    },
  );

  test("scopes do not reach across goals, and an edit cannot make two held ones overlap", async () => {
    const [one, two] = [await world.newGoal(), await world.newGoal()];
    for (const { agent, addTodo } of [one, two]) {
      await addTodo({ write_scope: ["src"] });
      await takeTurn(await agent());
    }
    const todo = await one.addTodo({ write_scope: ["docs"] });
    await takeTurn(await one.agent());
    await expectRefused(one.owner, "scope_conflict", () => one.owner("todo.edit", { todo, write_scope: ["src/x"] }));
  });
});

describe("adding and ordering", () => {
  test("the same key returns the existing todo", async () => {
    const { owner, addTodo } = await world.newGoal();
    const id = await addTodo({ key: "issue-1", title: "First" });
    expect((await owner("todo.add", { key: "issue-1", title: "Second" })).todo).toMatchObject({ id, title: "First" });
  });

  test("many are added at once or not at all, and may depend on earlier entries by key", async () => {
    const { owner } = await world.newGoal();
    const entries = [
      { title: "A", key: "a" },
      { title: "B", depends_on: ["a"] },
    ];
    await expectRefused(owner, "not_found", () => owner("todo.add-many", { todos: entries.toReversed() }));
    const { todos } = await owner("todo.add-many", { todos: entries });
    expect(todos[1].depends_on).toEqual([todos[0].id]);
  });

  test("each todo records what gave rise to it", async () => {
    const { owner, agent, addTodo } = await world.newGoal();
    const [builder, parent] = [await agent(), await addTodo()];
    const turn = await takeTurn(builder);
    await builder("todo.add", { title: "Noticed" });
    await turn.done({ handoff: { ...why, todos: [{ title: "Follow-up" }] } });
    const fromTurn = { kind: "turn", id: turn.turn.id, todo: parent };
    expect((await owner("todo.list")).todos.map(({ origin }) => origin)).toEqual([
      { kind: "person", id: owner.id, todo: null },
      fromTurn,
      fromTurn,
    ]);

    const { gate } = await builder("gate.ask", { question: "Also the docs?" });
    expect((await builder("todo.add", { title: "Docs", gate: gate.id })).todo.origin).toEqual({
      kind: "gate",
      id: gate.id,
      todo: null,
    });
  });

  test("plan gives a new goal one todo: to break the objective down", async () => {
    const { owner } = await world.newGoal({ plan: true });
    expect((await owner("todo.list")).todos).toMatchObject([
      { title: "Break the objective into todos", status: "todo" },
    ]);
  });
});

describe("handoffs", () => {
  test("a handoff to a capability reserves the todo, but not for ever", async () => {
    const { agent, addTodo } = await world.newGoal({ max_turn_seconds: 600 });
    const [plain, able, todo] = [await agent(), await agent({ capabilities: ["GPU"] }), await addTodo()];
    const turn = await takeTurn(plain);
    await turn.finish("continue", { handoff: { ...why, to: { capability: "gpu" } } });
    expect(await refusal(plain("todo.claim", { todo }))).toBe("missing_capability");
    expect(await verdict(able)).toBe("deliver todo_ready");
    await world.shift(601);
    expect(await verdict(plain)).toBe("deliver todo_ready");
  });
});

describe("monitors", () => {
  test("one is due again after each turn, backs off while nothing changes, and ends with done", async () => {
    const { owner, agent, addTodo } = await world.newGoal();
    const [watcher, todo] = [await agent(), await addTodo({ every_seconds: 100, check: "ci" })];
    const after = await addTodo({ depends_on: [todo] });
    const waits = [];
    for (const summary of ["Pending", "Pending", "Pending", "Pending", "Pending", "Pending", "Running"]) {
      const turn = await takeTurn(watcher);
      expect(turn).toMatchObject({ decision: "deliver", reason: "monitor_due", brief: { todo: { check: "ci" } } });
      const finished = await turn.finish("continue", { evidence: [{ summary }] });
      waits.push((Date.parse(finished.todo.not_before) - Date.parse(finished.turn.ended_at)) / 1000);
      expect(await verdict(watcher)).toBe("wait not_due");
      await world.shift(waits.at(-1));
    }
    expect(waits).toEqual([100, 100, 200, 400, 400, 400, 100]);
    expect((await owner("gate.list")).gates).toEqual([]);
    await (await takeTurn(watcher)).done({ evidence: [{ kind: "ci", summary: "Green" }] });
    expect((await watcher("quota.should-run")).todo.id).toBe(after);
  });

  test("one is due at once when a ref that it saw moves, but not when it moved that ref itself", async () => {
    const { owner, agent, addTodo } = await world.newGoal();
    const watcher = await agent();
    await addTodo({ every_seconds: 3600 });
    await (await takeTurn(watcher)).finish("continue", { evidence: [{ summary: "Open", ref: "pr", revision: "a" }] });
    expect(await verdict(watcher)).toBe("wait not_due");
    await owner("state.refresh", { revisions: { pr: "b" } });
    expect(await verdict(watcher)).toBe("deliver monitor_due");
  });
});

describe("changes under way", () => {
  test("an agent cannot reopen what an owner cancelled", async () => {
    const { owner, agent } = await world.newGoal();
    const builder = await agent();
    const todo = (await builder("todo.add", { title: "Mine" })).todo.id;
    await owner("todo.cancel", { todo });
    await expectRefused(owner, "forbidden", () => builder("todo.reopen", { todo }));
  });

  test("a held todo that gains a dependency cannot be done before it", async () => {
    const { owner, agent, addTodo } = await world.newGoal();
    const todo = await addTodo();
    const turn = await takeTurn(await agent());
    await owner("todo.edit", { todo, depends_on: [await addTodo()] });
    await expectRefused(owner, "dependencies", turn.done);
  });

  test("a key can be edited, but not to one that is taken", async () => {
    const { owner, addTodo } = await world.newGoal();
    const [todo] = [await addTodo({ key: "a" }), await addTodo({ key: "b" })];
    await expectRefused(owner, "already_exists", () => owner("todo.edit", { todo, key: "b" }));
    await owner("todo.edit", { todo, key: "c" });
    expect(await addTodo({ key: "c" })).toBe(todo);
  });

  test("a monitor rests if it has seen the ref's new revision under any kind, and not if the ref moved behind its back", async () => {
    const { owner, agent, addTodo } = await world.newGoal();
    const watcher = await agent();
    await addTodo({ every_seconds: 3600 });
    const saw = (kind, revision) => ({ evidence: [{ summary: "Seen", kind, ref: "pr", revision }] });
    await (await takeTurn(watcher)).finish("continue", saw("ci", "a"));
    await world.shift(3600);
    await (await takeTurn(watcher)).finish("continue", saw("note", "b"));
    expect(await verdict(watcher)).toBe("wait not_due");
    await world.shift(3600);
    const turn = await takeTurn(watcher);
    await owner("state.refresh", { revisions: { pr: "c" } });
    await turn.finish("continue", saw("note", "b"));
    expect(await verdict(watcher)).toBe("deliver monitor_due");
  });
});
