/** The rules that rest on a query or a hint, on a real service. The rules themselves are tested in test/core/kernel. */
import { expect, test } from "vitest";
import { refusal, serviceForFile, takeTurn, verdict, why } from "../../support/story.ts";

const world = serviceForFile();
const push = { action: "git push", subject: { ref: "main", revision: "a" } };

test("the search for the next todo finds a person's that has been passed over 20 times", async () => {
  const { agent, addTodo } = await world.newGoal();
  const [builder, theirs] = [await agent(), await addTodo({ priority: "P3" })];
  const own = Array.from({ length: 21 }, () => ({ title: "Mine", priority: "P0" }));
  const { todos } = await builder("todo.add-many", { todos: own });
  for (const { id } of todos.slice(0, 20)) expect((await (await takeTurn(builder)).done()).todo.id).toBe(id);
  expect(await refusal(builder("todo.claim", { todo: todos[20].id }))).toBe("passed_over");
  expect((await takeTurn(builder)).todo.id).toBe(theirs);
});

test("a reservation holds only while an agent with a token fits it", async () => {
  const { owner, agent, addTodo } = await world.newGoal();
  const [builder, peer] = [await agent(), await agent({ capabilities: ["rust"] })];
  await addTodo();
  for (const capability of ["magic", "rust"]) {
    await (await takeTurn(builder)).finish("continue", { handoff: { ...why, to: { capability } } });
  }
  expect(await verdict(builder)).toBe("wait missing_capability");
  await owner("token.revoke", { agent: peer.id });
  expect(await verdict(builder)).toBe("deliver todo_ready");
});

test("a turn that outlasts the window is in the goal's and the agent's usage for one window from its end", async () => {
  const { owner, agent, addTodo } = await world.newGoal({ quota: { usd: 100, window_seconds: 600 } });
  const builder = await agent();
  await owner("member.set", { agent: builder.id, role: "member", quota: { usd: 50 } });
  await addTodo();
  const turn = await takeTurn(builder);
  await world.shift(1000);
  const { ended_at } = (await turn.finish("continue", { usd: 500 })).turn;
  const { quota } = await builder("quota.should-run");
  expect(quota).toMatchObject({ usd_used: 500, agent: { usd_used: 500 } });
  expect(Date.parse(quota.returns_at) - Date.parse(ended_at)).toBe(600_000);
  await world.shift(601);
  expect((await builder("quota.should-run")).quota).toMatchObject({ usd_used: 0, slots_used: 0 });
});

test("a new approver finds an open gate in their inbox, and the brief has every voter's comment", async () => {
  const { owner, person, agent, addTodo } = await world.newGoal();
  const [builder, first, late] = [await agent(), await person("member"), await person("member")];
  await owner("goal.update", { approvers: [first.id] });
  const todo = await addTodo();
  const gate = (await builder("gate.ask", { question: "Deploy?", todo, needed: 2 })).gate.id;
  expect((await late("inbox.list")).gates).toEqual([]);
  await owner("goal.update", { approvers: [first.id, late.id] });
  expect((await late("inbox.list")).gates).toMatchObject([{ id: gate, may_answer: true }]);
  await first("gate.answer", { gate, option: "approve", comment: "Only after 22:00" });
  await late("gate.answer", { gate, option: "approve", comment: "Fine" });
  expect((await takeTurn(builder)).brief.answers).toMatchObject([
    { comment: "Fine", other_comments: [{ by: first.id, comment: "Only after 22:00" }] },
  ]);
});

test.each(["todo.cancel", "lease.revoke", "member.remove", "token.revoke"])("%s ends an unused grant", async (name) => {
  const { owner, agent, addTodo } = await world.newGoal();
  const [builder, todo] = [await agent(), await addTodo()];
  await takeTurn(builder);
  const { gate } = await builder("gate.ask", { question: "Push?", ...push });
  await owner("gate.answer", { gate: gate.id, option: "approve" });
  expect((await owner("grant.list")).gates).toHaveLength(1);
  await owner(name, ["todo.cancel", "lease.revoke"].includes(name) ? { todo } : { agent: builder.id });
  expect((await owner("grant.list")).gates).toEqual([]);
});

test("a removed owner cannot get an agent's token; the remaining one can, which ends its waits at once", async () => {
  const { owner, person, agent } = await world.newGoal();
  const [builder, remaining] = [await agent(), await person("owner")];
  await remaining("member.remove", { person: owner.id });
  for (const name of ["token.rotate", "token.revoke", "agent.update"]) {
    expect(await refusal(owner(name, { agent: builder.id }))).toBe("forbidden");
  }
  const { gate } = await builder("gate.ask", { question: "Anyone?" });
  // Both are shorter than the interval at which a wait looks again by itself.
  const waits = [builder("turn.begin", { wait_seconds: 18 }), builder("gate.get", { gate: gate.id, wait_seconds: 18 })];
  const [began, refusals] = [performance.now(), Promise.all(waits.map(refusal))];
  await builder("quota.should-run");
  expect((await remaining("token.rotate", { agent: builder.id })).token).toMatch(/^lg_/);
  expect(await refusals).toEqual(["unauthenticated", "unauthenticated"]);
  expect(performance.now() - began).toBeLessThan(17_000);
});
