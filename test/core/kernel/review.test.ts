import { expect, test } from "vitest";
import { proof, refusal, statusOf, takeTurn, verdict } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();
const green = [{ summary: "Green", ref: "main", revision: "a" }];

async function submitted(review, evidence = green) {
  const goal = await world.newGoal();
  const [author, reviewer] = [
    await goal.agent({ capabilities: ["rust"] }),
    await goal.agent({ capabilities: ["rust"] }),
  ];
  const todo = await goal.addTodo({ review, capabilities: ["rust"] });
  const turn = await takeTurn(author);
  const outcome = review ? "done" : "review";
  expect(await refusal(turn.finish(outcome))).toBe("evidence_required");
  expect((await turn.finish(outcome, { evidence, handoff: { summary: "Please look" } })).todo.status).toBe("review");
  const openGates = async () => (await goal.owner("gate.list", { status: "open" })).gates;
  return { ...goal, author, reviewer, todo, openGates };
}

test("an agent's review is an ordinary turn, never the author's, and its done accepts", async () => {
  const { author, reviewer, todo, openGates } = await submitted("agent");
  expect(await openGates()).toEqual([]);
  expect(await verdict(author)).toBe("wait in_review");
  expect(await refusal(author("todo.claim", { todo }))).toBe("own_work");
  const turn = await takeTurn(reviewer);
  expect(turn).toMatchObject({
    reason: "review_ready",
    quota: { slots_used: 2 },
  });
  expect((await turn.finish("done")).todo.status).toBe("done");
});

test("a review that is dropped still awaits a reviewer", async () => {
  const { owner, reviewer, todo } = await submitted("agent");
  await reviewer("todo.release", (await takeTurn(reviewer)).held);
  await takeTurn(reviewer, { ttl_seconds: 1 });
  await world.shift(2);
  expect(await statusOf(owner, todo)).toBe("review");
});

test("with no other able agent, the review becomes a person's", async () => {
  const { owner, agent, addTodo } = await world.newGoal();
  const [author] = [await agent({ capabilities: ["rust"] }), await agent()];
  await addTodo({ review: "agent", capabilities: ["rust"] });
  await (await takeTurn(author)).done();
  expect((await owner("gate.list")).gates).toMatchObject([{ kind: "review", status: "open" }]);
});

test.each([
  ["leaves the goal", ({ owner, reviewer }) => owner("member.remove", { agent: reviewer.id })],
  ["loses its token", ({ admin, reviewer }) => admin("token.revoke", { agent: reviewer.id })],
  ["loses the capability", ({ admin, reviewer }) => admin("agent.update", { agent: reviewer.id, capabilities: [] })],
  ["passes it on", async ({ reviewer }) => (await takeTurn(reviewer)).finish("review")],
])("a waiting review becomes a person's when the only reviewer %s", async (_how, go) => {
  const story = await submitted("agent");
  await go(story);
  expect(await story.openGates()).toMatchObject([{ kind: "review", todo: story.todo }]);
});

test.each(["person", null])(
  "a person's review (review: %s) is a gate, and accepting completes the todo",
  async (review) => {
    const { owner, reviewer, todo, openGates, addTodo } = await submitted(review);
    const next = await addTodo({ depends_on: [todo] });
    const [gate] = await openGates();
    expect(gate).toMatchObject({
      kind: "review",
      todo,
      context: "Please look",
      options: [{ id: "accept" }, { id: "revise" }],
    });
    expect(await refusal(reviewer("todo.claim", { todo }))).toBe("in_review");
    expect(await refusal(reviewer("gate.withdraw", { gate: gate.id }))).toBe("forbidden");
    await owner("gate.answer", { gate: gate.id, option: "accept" });
    expect(await statusOf(owner, todo)).toBe("done");
    expect((await reviewer("quota.should-run")).todo.id).toBe(next);
  },
);

test("a review cannot be accepted while a question over the todo is open", async () => {
  const { owner, author, todo, openGates } = await submitted("person");
  const [review] = await openGates();
  await author("gate.ask", { question: "Wait, is this right?", todo });
  expect(await refusal(owner("gate.answer", { gate: review.id, option: "accept" }))).toBe("gate_open");
});

test.each([
  ["its ref moves", green, ({ author }) => author("state.refresh", { revisions: { main: "b" } })],
  ["the todo is edited", proof, ({ owner, todo }) => owner("todo.edit", { todo, title: "More" })],
])("a person's review is withdrawn when %s", async (_how, evidence, change) => {
  const story = await submitted("person", evidence);
  const [gate] = await story.openGates();
  await change(story);
  expect(await refusal(story.owner("gate.answer", { gate: gate.id, option: "accept" }))).toBe("gate_closed");
  expect(await statusOf(story.owner, story.todo)).toBe("todo");
});

test("a reviewer can neither accept a revision that was not submitted nor go on once the ref has moved", async () => {
  const { owner, reviewer, todo } = await submitted("agent");
  const turn = await takeTurn(reviewer);
  expect(await refusal(turn.done({ evidence: [{ ...green[0], revision: "mine" }] }))).toBe("evidence_stale");
  await owner("state.refresh", { revisions: { main: "b" } });
  expect(await refusal(turn.done())).toBe("lease_lost");
  expect(await statusOf(owner, todo)).toBe("todo");
});

test("an edit that leaves no able reviewer asks a person", async () => {
  const { owner, todo, openGates } = await submitted("agent");
  await owner("todo.edit", { todo, capabilities: ["cobol"] });
  expect(await openGates()).toMatchObject([{ kind: "review" }]);
});

test("an author can neither reserve the review for itself nor evict the reviewer, and gets sent-back work first", async () => {
  const { agent, addTodo } = await world.newGoal();
  const [author, reviewer] = [await agent(), await agent()];
  await addTodo();
  const todo = (await author("todo.add", { title: "Mine", review: "agent" })).todo.id;
  const { turn } = await author("todo.claim", { todo });
  await author("turn.finish", {
    turn: turn.id,
    outcome: "done",
    evidence: proof,
    handoff: { summary: "Done", to: { agent: author.id } },
  });
  const review = await reviewer("todo.claim", { todo });
  expect(await refusal(author("todo.reopen", { todo }))).toBe("lease_held");
  await reviewer("turn.finish", { turn: review.turn.id, outcome: "continue" });
  expect((await author("quota.should-run")).todo.id).toBe(todo);
  expect((await reviewer("quota.should-run")).todo.id).not.toBe(todo);
});
