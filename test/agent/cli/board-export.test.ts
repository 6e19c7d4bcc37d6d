import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shell } from "../../support/cli.ts";
import { serviceForFile, takeTurn } from "../../support/story.ts";

const world = serviceForFile();

async function goalWith(titles) {
  const made = await world.newGoal();
  const { todos } = await made.owner("todo.add-many", { todos: titles.map((title) => ({ title })) });
  const loopgate = shell({ LOOPGATE_URL: world.url, LOOPGATE_TOKEN: made.owner.token });
  return { ...made, todos, loopgate, read: (name) => readFileSync(join(loopgate.cwd, name), "utf8") };
}

test("a title that a spreadsheet would run stays text in CSV, and as it was in JSON", async () => {
  const titles = ["=1+1", "+1", "-1", "@SUM(A1)", " \t=2", "＝3", "a;=4", 'Say "你好",\nthen go'];
  const { goal, todos, loopgate, read } = await goalWith(titles);
  expect(await loopgate(`board export Board.CSV --goal ${goal}`)).toMatchObject({ code: 0 });
  const [header, ...rows] = read("Board.CSV").trimEnd().split("\r\n");
  expect(read("Board.CSV")[0]).toBe("\ufeff");
  expect(header).toMatch(/^\ufeff"id","goal","title","status",/);
  expect(rows.map((row) => /^"[^"]+","[^"]+",(.*),"todo","P2"/s.exec(row)[1])).toEqual([
    ...["=1+1", "+1", "-1", "@SUM(A1)", "=2", "＝3"].map((title) => `"'${title}"`),
    '"a;=4"',
    '"Say ""你好"",\nthen go"',
  ]);

  await loopgate("board export board.json");
  expect(JSON.parse(read("board.json")).cards.map(({ title }) => title)).toEqual(todos.map(({ title }) => title));
});

test("every card is there, past one page, with all that the Kanban shows and no cancelled todo", async () => {
  const { owner, agent, todos, loopgate } = await goalWith(Array.from({ length: 205 }, (_, index) => `Task ${index}`));
  const builder = await agent();
  await (await takeTurn(builder)).update({ evidence: [{ summary: "=cmd()", ref: "r", revision: "1" }] });
  await builder("gate.ask", { question: "Go on?" });
  await owner("state.refresh", { revisions: { r: "2" } });
  await owner("todo.cancel", { todo: todos[1].id });

  const { cards } = (await loopgate("board export --json")).json();
  expect(cards.map(({ id }) => id)).toEqual(todos.toSpliced(1, 1).map(({ id }) => id));
  expect(cards[0]).toMatchObject({ status: "user_gate", holder: builder.id, question: "Go on?", evidence_stale: true });
  const [header, first] = (await loopgate("board export")).out.split("\r\n");
  expect(header.replaceAll('"', "").split(",").sort()).toEqual(Object.keys(cards[0]).sort());
  expect(first).toContain(`"'=cmd()"`);
});

test("an unknown format, a missing folder and a stranger's goal write nothing", async () => {
  const { loopgate } = await goalWith(["One"]);
  const other = await world.newGoal();
  expect((await loopgate("board export board.xlsx")).err).toMatch(/csv or json, not xlsx/);
  expect((await loopgate("board export nowhere/board.csv")).err).toMatch(/Cannot write.*ENOENT/);
  expect((await loopgate(`board export board.csv --goal ${other.goal}`)).err).toMatch(/no goal/);
  expect(readdirSync(loopgate.cwd)).toEqual([]);
});

test("without Lark, kanban.create names the setting", async () => {
  const { owner } = await world.newGoal();
  await expect(owner("kanban.create")).rejects.toMatchObject({
    status: 409,
    message: expect.stringMatching(/LARK_APP_ID/),
  });
});
