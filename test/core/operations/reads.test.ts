import { expect, test } from "vitest";
import { proof, serviceForFile, takeTurn, why } from "../../support/story.ts";

const world = serviceForFile();

test("the packet answers the five questions, as data and as Markdown in which people's words stay words", async () => {
  const { owner, agent, addTodo } = await world.newGoal({ objective: "# Ship\n## <b>now</b>", quota: { usd: 10 } });
  const builder = await agent();
  await addTodo({ title: "Parser" });
  const next = await addTodo({ title: "[click](https://example.com) snake_case" });
  await (await takeTurn(builder)).done({ usd: 1.5 });
  await builder("gate.ask", { question: "Which name?" });

  const { packet } = await owner("packet.post");
  expect(packet).toMatchObject({
    next: [{ id: next }],
    needs_human: [{ question: "Which name?" }],
    evidence_changed: proof,
    may_continue: { decision: "deliver" },
    quota: { usd_used: 1.5 },
  });
  expect(packet.markdown.match(/^## /gm)).toHaveLength(5);
  for (const line of [
    "\\# Ship ## \\<b\\>now",
    "\\[click\\](https://example.com) snake_case",
    "Parser: The tests pass",
    "US dollars: 1.5 / 10",
  ]) {
    expect(packet.markdown).toContain(line);
  }
  await owner("goal.update", { language: "zh" });
  expect((await owner("packet.get")).packet).toMatchObject({
    evidence_changed: [],
    markdown: expect.stringContaining("## 目标是什么？"),
  });
});

test("the board has exact totals, and only the top of each column", async () => {
  const { owner, agent } = await world.newGoal();
  const { todos } = await owner("todo.add-many", {
    todos: Array.from({ length: 60 }, (_, n) => ({ title: `${n}`, priority: n > 57 ? "P0" : "P2" })),
  });
  await takeTurn(await agent());
  const { columns } = await owner("board.get");
  expect(columns.map(({ status }) => status)).toEqual([
    "todo",
    "claimed",
    "running",
    "user_gate",
    "blocked",
    "review",
    "done",
  ]);
  expect(columns[0].todos).toHaveLength(50);
  expect([columns[0].total, columns[0].todos[0].id, columns[2].todos[0].id]).toEqual([59, todos[59].id, todos[58].id]);
});

test("every list pages through the same rows that one call gives", async () => {
  const { owner, admin, agent, addTodo } = await world.newGoal({ repair_after_turns: 100 });
  const todo = await addTodo();
  for (let n = 0; n < 5; n++) {
    const builder = await agent();
    await (await takeTurn(builder)).finish("continue", { evidence: proof, handoff: why });
    await builder("gate.ask", { question: `${n}?` });
    await owner("note.add", { text: `${n}` });
    await owner("goal.update", { objective: `${n}` });
    await addTodo();
  }
  const lists = [
    ["todo.list"],
    ["turn.list"],
    ["turn.list", { newest_first: true }],
    ["gate.list"],
    ["event.list"],
    ["event.list", { newest_first: true, after_seq: 9, type: "turn" }],
    ["note.list"],
    ["member.list"],
    ["goal.history"],
    ["goal.list"],
    ["person.list"],
    ["evidence.list", { todo }],
    ["handoff.list", { todo }],
  ];
  for (const [name, body] of lists) {
    const rows = (reply) => Object.values(reply).find(Array.isArray);
    const paged = [];
    let cursor = null;
    do {
      const reply = await admin(name, { ...body, limit: 2, cursor });
      paged.push(...rows(reply));
      cursor = reply.next_cursor;
    } while (cursor);
    expect(paged.length, name).toBeGreaterThan(2);
    expect(paged, name).toEqual(rows(await admin(name, { ...body, limit: 200 })));
  }
  expect((await owner("event.list", { after_seq: 0, limit: 1 })).events).toMatchObject([
    { seq: 1, type: "goal.created", actor: owner.id },
  ]);
});
