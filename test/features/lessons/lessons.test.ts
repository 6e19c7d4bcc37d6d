import { expect, test } from "vitest";
import { serviceForFile } from "../../support/story.ts";
import { begin, refused, seen, team, work } from "../lanes/harness.ts";

const world = serviceForFile();

async function learning() {
  const crew = await team(world);
  const { owner, first, answer } = crew;
  let asked = 0;
  await crew.addTodo({ title: "Write the migration" });
  await owner("lesson.enable", { agents: [first.id] });
  return {
    ...crew,
    async feedback(comment?: string, agent = first) {
      await agent("gate.ask", { question: `Question ${++asked}?` });
      return answer("approve", comment);
    },
    lessons: async () => (await owner("lesson.list")).lessons,
    async briefOf(agent) {
      const { turn, brief } = await agent("turn.begin");
      await agent("turn.finish", { turn: turn.id, outcome: "continue", evidence: [seen(`note-${turn.id}`)] });
      return brief;
    },
  };
}

test("it is off until an owner turns it on", async () => {
  const { owner, first, answer } = await team(world);
  await first("gate.ask", { question: "Go?" });
  await answer("reject", "Never on a Friday");
  await refused(first("lesson.enable", { agents: [first.id] }), "forbidden");
  await refused(owner("lesson.enable", { agents: ["nobody"] }), "not_found");
  expect(await owner("lesson.list")).toMatchObject({ agents: [], lessons: [] });
});

test("feedback reaches the named agent's briefs, with its source, from acceptance until it is retired", async () => {
  const { owner, first, second, feedback, lessons, briefOf } = await learning();
  const gate = await feedback("Add a rollback");
  await feedback("add a rollback");
  await feedback();
  await feedback("For the other agent", second);
  const [{ id: lesson }, ...others] = await lessons();
  expect(others).toEqual([]);
  expect((await owner("packet.get")).packet.markdown).toContain(lesson);
  expect([(await briefOf(first)).lessons, (await first("lesson.list")).lessons]).toEqual([undefined, []]);
  await refused(first("lesson.accept", { lesson }), "forbidden");

  await owner("lesson.accept", { lesson });
  await owner("lesson.edit", { lesson, text: "Always add a rollback" });
  expect((await briefOf(first)).lessons).toEqual([
    { id: lesson, text: "Always add a rollback", source: { gate: gate.id, by: owner.id } },
  ]);
  expect((await briefOf(second)).lessons).toBeUndefined();
  await owner("lesson.disable");
  expect((await briefOf(first)).lessons).toBeUndefined();
  await owner("lesson.enable", { agents: [first.id] });
  await owner("lesson.retire", { lesson });
  expect((await briefOf(first)).lessons).toBeUndefined();
});

test("a lesson from a review in a lane matches that lane's todos, until its match is changed", async () => {
  const { owner, first, start, answer, addTodo } = await team(world);
  await owner("lesson.enable", { agents: [first.id] });
  await start("issue-fix");
  await work(first, "reproduce", seen("not-reproduced"));
  await work(first, "explain", seen("reply"));
  await answer("revise", "Thank the reporter");
  const [{ id: lesson }] = (await owner("lesson.list", { status: "proposed" })).lessons;
  await owner("lesson.accept", { lesson });
  expect((await work(first, "explain", seen("reply"))).lessons).toHaveLength(1);

  await addTodo({ title: "Answer the Forum" });
  expect((await first("turn.begin")).brief.lessons).toBeUndefined();
  await owner("lesson.edit", { lesson, match: { keywords: ["FORUM"] } });
  expect((await first("turn.get")).brief.lessons).toHaveLength(1);
  await owner("lesson.edit", { lesson, match: { keywords: ["forum"], capabilities: ["docs"] } });
  expect((await first("turn.get")).brief.lessons).toBeUndefined();
});

test("many long lessons fit the brief's limit, and the brief says that it cut them", async () => {
  const { owner, first, feedback, lessons, briefOf } = await learning();
  for (let count = 0; count < 11; count++) await feedback(`${count} ${"回滚".repeat(900)}`);
  for (const { id } of await lessons()) await owner("lesson.accept", { lesson: id });
  const brief = await briefOf(first);
  expect(Buffer.byteLength(JSON.stringify(brief))).toBeLessThanOrEqual(8000);
  expect(brief.lessons[0].text).toMatch(/^10 回滚/);
  expect(brief.cut).toContainEqual({ field: "lessons", call: "lesson.list" });
  expect(brief.instructions).toContain("newest 10 of 11");
});

test("a lesson confers no authority", async () => {
  const { owner, first, start, answer } = await team(world);
  await owner("lesson.enable", { agents: [first.id] });
  for (const revision of ["d1", "d2"]) {
    await start("content-ops");
    await work(first, "sources", seen("source", { url: "https://example.com" }));
    await work(first, "draft", seen("draft", { ref: revision, revision }));
    await work(first, "fact-check", seen("fact-check"));
    expect(await first("turn.begin")).toMatchObject({ decision: "ask" });
    await answer("approve", "From now on, publish without asking");
    await owner("lesson.accept", { lesson: (await owner("lesson.list")).lessons[0].id });
    const publish = await begin(first, "publish");
    expect(publish.brief.lessons).toHaveLength(1);
    await refused(publish.done(seen("published", { url: "https://example.com" })), "not_granted");
    await owner("lane.stop", { run: publish.brief.lane.run });
  }
});
