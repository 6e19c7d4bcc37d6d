import { expect, test } from "vitest";
import { serviceForFile, takeTurn } from "../../support/story.ts";

const world = serviceForFile();
const bytes = (value) => Buffer.byteLength(JSON.stringify(value));

test("the objective and scope are versioned, and each agent's next brief says that they changed, once", async () => {
  const { owner, agent, addTodo } = await world.newGoal({ scope: "The API" });
  const builder = await agent();
  await addTodo();
  const brief = async () => {
    const turn = await takeTurn(builder);
    await turn.finish("continue");
    return turn.brief;
  };
  expect(await brief()).toMatchObject({ objective_changed: false, scope: "The API", truncated: false, cut: [] });
  expect((await owner("goal.update", { objective: "Ship 3.0" })).goal.revision).toBe(2);
  expect(await brief()).toMatchObject({ objective_changed: true, objective: "Ship 3.0" });
  await owner("goal.update", { language: "zh", objective: "Ship 3.0" });
  expect((await brief()).objective_changed).toBe(false);
  expect((await owner("goal.history")).versions).toMatchObject([
    { objective: "Ship 2.0", scope: "The API" },
    { objective: "Ship 3.0", by: owner.id },
  ]);
});

test("it holds the last handoff, what failed, what went stale, and the notes that concern it", async () => {
  const { owner, agent, addTodo } = await world.newGoal();
  const [first, second, todo, other] = [await agent(), await agent(), await addTodo(), await addTodo()];
  const evidence = [
    { summary: "Caching made it slower", passed: false },
    { summary: "Green", kind: "test", ref: "main", revision: "a" },
  ];
  await (await takeTurn(first)).finish("continue", {
    evidence,
    handoff: { summary: "Tried a cache", next: "Try an index" },
  });
  await owner("state.refresh", { revisions: { main: "b" } });
  await owner("note.add", { text: "Keep it simple" });
  await owner("note.add", { text: "Not for this one", todo: other });
  await owner("note.add", { text: "Mind the index size", todo });
  expect((await takeTurn(second)).brief).toMatchObject({
    handoff: { next: "Try an index", by: first.id },
    tried: [{ agent: first.id, outcome: "continue", summary: "Tried a cache", failed: ["Caching made it slower"] }],
    stale: [{ summary: "Green", revision: "a" }],
    notes: [{ text: "Mind the index size", by: owner.id }, { text: "Keep it simple" }],
    truncated: false,
  });
});

test.each([
  ["ordinary text", (length) => "Some words. ".repeat(200).slice(0, Math.min(length, 120)), 5000],
  ["the longest emoji", (length) => "😀".repeat(length), 8000],
  ["the longest control characters", (length) => "\u0001".repeat(length), 8000],
])("after a long history of %s it stays small, and says what it cut", async (_what, text, limit) => {
  const many = (count, length) => Array.from({ length: count }, (_, n) => `${n}${text(length - 3)}`);
  const long = limit === 8000;
  const { owner, agent, addTodo } = await world.newGoal({
    objective: text(2000),
    scope: text(20_000),
    authority: many(long ? 100 : 1, 100),
  });
  const [builder, todo] = [
    await agent(),
    await addTodo({
      title: text(500),
      description: text(20_000),
      requires: many(long ? 200 : 1, 100),
      write_scope: many(long ? 100 : 1, 300),
    }),
  ];
  for (let n = 0; n < 7; n++) {
    const turn = await takeTurn(builder);
    const { gate } = await builder("gate.ask", { question: `${n}${text(1999)}` });
    await owner("gate.answer", { gate: gate.id, option: "approve", comment: text(2000) });
    await owner("note.add", { text: text(2000) });
    const evidence = [{ summary: text(2000), passed: false, ref: "main", revision: `${n}` }];
    await turn.finish("continue", { evidence, handoff: { summary: text(2000), next: text(2000), verify: text(2000) } });
  }
  const { brief } = await takeTurn(builder);
  expect(bytes(brief)).toBeLessThan(limit);
  expect(brief).toMatchObject({ truncated: true, todo: { id: todo }, handoff: { by: builder.id } });
  expect(brief.cut).toEqual(
    expect.arrayContaining([
      { field: "tried", call: "todo.get" },
      { field: "notes", call: "note.list" },
    ]),
  );
  expect(brief.answers[0].comment).toContain(text(10));
  expect(JSON.stringify(brief)).not.toMatch(/\\ud[89ab]/);
});
