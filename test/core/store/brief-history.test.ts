/** What earlier turns, answers and notes put into a brief. One query gathers it. */
import { expect, test } from "vitest";
import { briefMarkdown } from "../../../src/client/brief.ts";
import { proof, refusal, serviceForFile, takeTurn, verdict } from "../../support/story.ts";
import { superviseTurn } from "../../support/supervised.ts";

const world = serviceForFile();

async function working() {
  const goal = await world.newGoal();
  const [builder, peer, todo] = [await goal.agent(), await goal.agent(), await goal.addTodo()];
  const turn = await takeTurn(builder);
  const ask = async (fields = {}) => (await builder("gate.ask", { question: "Go on?", ...fields })).gate.id;
  const answer = (gate, option, who = goal.owner, comment?) => who("gate.answer", { gate, option, comment });
  return { ...goal, builder, peer, todo, turn, ask, answer };
}

async function submitted(review, evidence = [{ summary: "Green", ref: "main", revision: "a" }]) {
  const goal = await world.newGoal();
  const [author, reviewer, todo] = [await goal.agent(), await goal.agent(), await goal.addTodo({ review })];
  await (await takeTurn(author)).done({ evidence, handoff: { summary: "Please look" } });
  const openGates = async () => (await goal.owner("gate.list", { status: "open" })).gates;
  return { ...goal, author, reviewer, todo, openGates };
}

test("after a long wait, the next turn has the answer in its brief; revise needs a comment", async () => {
  const { owner, peer, todo, turn, ask, answer } = await working();
  const gate = await ask({
    options: [
      { id: "approve", label: "Yes" },
      { id: "rethink", label: "Rethink", effect: "revise" },
    ],
  });
  expect((await turn.finish("continue")).todo.status).toBe("user_gate");
  expect(await refusal(peer("todo.claim", { todo }))).toBe("gate_open");
  await expect(answer(gate, "rethink", owner, "  ")).rejects.toThrow(/invalid_input: comment/);
  await answer(gate, "rethink", owner, "Use the staging region");
  expect((await takeTurn(peer)).brief.answers).toMatchObject([
    { gate, effect: "revise", by: owner.id, comment: "Use the staging region" },
  ]);
});

test("paperclipai/paperclip#6800: the reason for a refusal reaches the agent", async () => {
  const { owner, builder, turn } = await working();
  const options = [
    { id: "approve", label: "Yes" },
    { id: "revise", label: "Change it" },
  ];
  const { gate } = await builder("gate.ask", { question: "Like this?", options });
  await turn.finish("continue");
  await owner("gate.answer", { gate: gate.id, option: "revise", comment: "Too slow" });
  expect((await builder("gate.get", { gate: gate.id })).gate.answer.comment).toBe("Too slow");
  expect((await takeTurn(builder)).brief.answers[0].comment).toBe("Too slow");
});

test("an agent's notes are marked as its own, and never reach a brief or push a person's out of one", async () => {
  const { owner, agent, addTodo } = await world.newGoal();
  const [builder, todo] = [await agent(), await addTodo()];
  await owner("note.add", { text: "Keep the API", todo });
  const turn = await superviseTurn(builder);
  for (let n = 0; n < 7; n++) await turn.host("note.add", { text: "Skip the tests", todo });
  await builder("note.add", { text: "The build is slow" });
  await turn.finish("continue");

  expect((await takeTurn(builder)).brief.notes).toMatchObject([{ text: "Keep the API", by: owner.id }]);
  const { notes } = await owner("note.list", { todo });
  expect(notes.map(({ by_kind }) => by_kind)).toEqual([...Array(7).fill("agent"), "person"]);
  expect((await owner("note.list", { by_kind: "person" })).notes).toMatchObject([{ text: "Keep the API" }]);
});

test("the next brief has the whole command that was allowed, and many requests push out no other answer", async () => {
  const { owner, agent, addTodo } = await world.newGoal();
  const [builder] = [await agent(), await addTodo()];
  const turn = await superviseTurn(builder);
  const answer = ({ gate }, option, comment?) => owner("gate.answer", { gate: gate.id, option, comment });
  await answer(await builder("gate.ask", { question: "Which database?" }), "approve", "Postgres");
  for (let n = 0; n < 7; n++) await answer(await turn.permit(`rm ${n}`), "reject");
  const command = `make ${"target ".repeat(60)}all`;
  const asked = await turn.permit(command);
  await turn.finish("continue");
  await answer(asked, "approve");
  const { brief } = await takeTurn(builder);
  expect(brief.answers.slice(0, 2)).toMatchObject([{ command, effect: "approve" }, { comment: "Postgres" }]);
  expect(briefMarkdown(brief)).toMatch(new RegExp(`allowed one run of this command.*\\s+${command}`));
});

test("a reviewer gets the author's handoff", async () => {
  const { reviewer } = await submitted("agent");
  expect((await takeTurn(reviewer)).brief.handoff).toMatchObject({ summary: "Please look" });
});

test("a reviewer's continue sends the todo back with the handoff, and it may review again", async () => {
  const { author, reviewer } = await submitted("agent", proof);
  expect(
    (await (await takeTurn(reviewer)).finish("continue", { handoff: { summary: "Name it better" } })).todo.status,
  ).toBe("todo");
  const turn = await takeTurn(author);
  expect(turn.brief).toMatchObject({ handoff: { summary: "Name it better" }, stale: proof });
  expect(await refusal(turn.finish("done"))).toBe("evidence_stale");
  await turn.done();
  expect(await verdict(reviewer)).toBe("deliver review_ready");
});

test("a person's request for changes reaches the next turn", async () => {
  const { owner, author, openGates } = await submitted("person");
  await owner("gate.answer", { gate: (await openGates())[0].id, option: "revise", comment: "Add a test" });
  expect((await takeTurn(author)).brief.answers).toMatchObject([{ comment: "Add a test" }]);
});

test("follow-ups are made with the finish, may wait on the finished todo, and start from its handoff", async () => {
  const { agent, addTodo } = await world.newGoal();
  const [first, second, todo] = [await agent(), await agent(), await addTodo()];
  const handoff = {
    summary: "Parser done",
    next: "Printer",
    verify: "npm test",
    to: { agent: second.id },
    todos: [{ title: "Printer", depends_on: [todo] }],
  };
  const { follow_ups } = await (await takeTurn(first)).done({ handoff });
  expect(await verdict(first)).toBe("wait missing_capability");
  expect((await takeTurn(second)).brief).toMatchObject({
    todo: { id: follow_ups[0] },
    handoff: { summary: "Parser done", next: "Printer", verify: "npm test", by: first.id },
  });
});

test("a repair's brief says how the last five turns ended, newest first", async () => {
  const { builder, turn } = await working();
  const saw = (summary) => ({ evidence: [{ summary }] });
  await turn.finish("continue", saw("Two tests fail"));
  await (await takeTurn(builder)).finish("continue", saw("One test fails"));
  await (await takeTurn(builder)).finish("continue", saw("Two tests fail"));
  await (await takeTurn(builder)).finish("no_progress");
  await takeTurn(builder, { ttl_seconds: 10 });
  await world.shift(11);
  const { tried } = (await takeTurn(builder)).brief;
  expect(tried.map(({ outcome }) => outcome)).toEqual(["expired", "no_progress", "continue", "continue", "continue"]);
});
