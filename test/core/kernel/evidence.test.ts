import { expect, test } from "vitest";
import { refusal, takeTurn } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

async function working(todoFields = {}) {
  const goal = await world.newGoal();
  const [builder, todo] = [await goal.agent(), await goal.addTodo(todoFields)];
  const turn = await takeTurn(builder);
  return {
    ...goal,
    builder,
    todo,
    turn,
    add: (...evidence) => turn.update({ evidence: evidence.map((fields) => ({ summary: "Seen", ...fields })) }),
    tryDone: () => refusal(turn.finish("done")),
    staleness: async () => (await builder("todo.get", { todo })).evidence.map(({ stale }) => stale),
  };
}

const at = (revision, more = {}) => ({ ref: "main", revision, ...more });

test("ref and revision come together; kind defaults to note and passed to true", async () => {
  const { add, builder, todo } = await working();
  await expect(add({ ref: "main" })).rejects.toThrow(/invalid_input: evidence\[0\]: ref and revision/);
  await expect(add({ revision: "a" })).rejects.toThrow(/invalid_input/);
  await add({});
  expect((await builder("todo.get", { todo })).evidence).toMatchObject([
    { kind: "note", passed: true, stale: false, ref: null, url: null },
  ]);
});

test("a new revision moves the ref; an earlier one is stored stale and moves nothing", async () => {
  const { add, staleness, tryDone } = await working();
  await add(at("a"), at("b"));
  await add(at("a"));
  expect(await staleness()).toEqual([true, false, true]);
  expect(await tryDone()).toBe("evidence_stale");
});

test("state.refresh sets any revision, but what went stale stays stale when the ref returns", async () => {
  const { add, owner, staleness, tryDone } = await working();
  await add(at("a"));
  await owner("state.refresh", { revisions: { main: "b" } });
  await owner("state.refresh", { revisions: { main: "a" } });
  expect(await tryDone()).toBe("evidence_stale");
  await add(at("a"));
  expect(await staleness()).toEqual([true, false]);
  expect(await tryDone()).toBe("not refused");
});

test("evidence without a ref goes stale when its todo is edited or reopened", async () => {
  const { add, owner, todo, staleness, tryDone } = await working({ title: "Same" });
  await add({});
  await owner("todo.edit", { todo, title: "Same" });
  expect(await staleness()).toEqual([false]);
  await owner("todo.edit", { todo, title: "Different" });
  expect(await tryDone()).toBe("evidence_stale");
  await add({});
  expect(await tryDone()).toBe("not refused");
  await owner("todo.reopen", { todo });
  expect(await staleness()).toEqual([true, true]);
});

test("done needs the latest evidence of every required kind to be fresh and passing", async () => {
  const { add, tryDone } = await working({ requires: ["test", "Lint"] });
  expect(await tryDone()).toBe("evidence_required");
  await add(at("a", { kind: "test" }), at("a"));
  expect(await tryDone()).toBe("evidence_required");
  await add(at("b", { kind: "lint" }));
  expect(await tryDone()).toBe("evidence_stale");
  await add(at("b", { kind: "test" }), at("b", { kind: "test", passed: false }));
  expect(await tryDone()).toBe("evidence_required");
  await add(at("b", { kind: "test" }));
  expect(await tryDone()).toBe("not refused");
});

test("a fresh failure of any kind stops done; a work turn's does so even when stale, and a late arrival cannot hide it", async () => {
  const { add, tryDone } = await working();
  await add(at("a"), at("b", { kind: "lint", passed: false }), at("b"));
  expect(await tryDone()).toBe("evidence_required");
  await add(at("a", { kind: "lint" }));
  expect(await tryDone()).toBe("evidence_required");
  await add(at("c"));
  expect(await tryDone()).toBe("evidence_required");
});

test("once a todo has evidence with a ref, a pass without one does not count, but a failure does", async () => {
  const { add, owner, tryDone } = await working();
  await add({ kind: "early" }, at("a", { kind: "test" }));
  await owner("state.refresh", { revisions: { main: "b" } });
  await add({ kind: "test" }, {});
  expect(await tryDone()).toBe("evidence_stale");
  await add(at("b", { kind: "test" }), { kind: "smoke", passed: false }, { kind: "smoke" });
  expect(await tryDone()).toBe("evidence_required");
  await add(at("b", { kind: "smoke" }));
  expect(await tryDone()).toBe("not refused");
});

test("beats: done needs a metric that betters another todo's by the margin", async () => {
  const { turn, builder, todo: baseline, addTodo } = await working();
  await turn.done({ evidence: [{ summary: "Baseline", metrics: { score: 0.2 } }] });
  await addTodo({ beats: { todo: baseline, metric: "score", margin: 0.1 } });
  const candidate = await takeTurn(builder);
  const scoring = (metrics) => refusal(candidate.done({ evidence: [{ summary: "Run", metrics }] }));
  expect(await scoring({ other: 9 })).toBe("evidence_required");
  expect(await scoring({ score: 0.29 })).toBe("not_better");
  expect(await scoring({ score: 0.3 })).toBe("not refused");
});

test("not_by: whoever worked on one todo cannot take the one that judges it", async () => {
  const { turn, builder, agent, todo: run, addTodo } = await working();
  await turn.done();
  const todo = await addTodo({ not_by: [run] });
  expect((await builder("quota.should-run")).should_run).toBe(false);
  expect(await refusal(builder("todo.claim", { todo }))).toBe("own_work");
  expect((await takeTurn(await agent())).todo.id).toBe(todo);
});
