import { expect, onTestFinished, test } from "vitest";
import { operations } from "../../../src/server/registry.ts";
import { caller, startTestService } from "../../support/service.ts";
import { expectRefused, refusal, serviceForFile, statusOf, takeTurn } from "../../support/story.ts";

const world = serviceForFile();

const LIKELY = {
  todo: "t",
  turn: "t",
  gate: "g",
  fence: 1,
  outcome: "done",
  title: "T",
  question: "Q?",
  text: "N",
  option: "approve",
  person: "operator",
  subject: { ref: "r", revision: "1" },
  todos: [{ title: "T" }],
  platform: "slack",
  channel: "C0TEAM",
};

test("to a stranger, a goal answers exactly like one that does not exist, in every operation", async () => {
  const { goal, person } = await world.newGoal();
  const strangers = [await person(null), await (await world.newGoal()).agent()];
  let hidden = 0;
  for (const { name, input } of operations.filter((entry) => "goal" in entry.input.shape)) {
    const body = Object.fromEntries(Object.entries(LIKELY).filter(([field]) => field in input.shape));
    for (const stranger of strangers) {
      const said = (id) =>
        stranger(name, { ...body, goal: id }).then(
          () => "allowed",
          ({ message }) => message.replaceAll(id, "GOAL"),
        );
      const real = await said(goal);
      expect(real, name).not.toBe("allowed");
      expect(real, name).toBe(await said("no-such-goal"));
      if (real.startsWith("not_found")) hidden++;
    }
  }
  expect(hidden).toBeGreaterThan(80);
  expect((await strangers[0]("goal.list")).goals).toEqual([]);
  expect(await refusal(strangers[0]("goal.create", { id: goal, objective: "Mine" }))).toBe("already_exists");
  expect(await refusal(strangers[0]("agent.register", { id: "mole", goals: [goal] }))).toBe("not_found");
});

test("ids from another goal are unknown, even to someone who is in both", async () => {
  const [ours, theirs] = [await world.newGoal(), await world.newGoal()];
  const [builder, todo] = [await theirs.agent({ goals: [ours.goal, theirs.goal] }), await theirs.addTodo()];
  const { turn } = await takeTurn(builder);
  const { gate } = await builder("gate.ask", { question: "Go on?" });
  for (const [name, body] of [
    ["todo.get", { todo }],
    ["gate.get", { gate: gate.id }],
    ["turn.finish", { turn: turn.id, outcome: "continue" }],
  ]) {
    expect(await refusal(builder(name, { goal: ours.goal, ...body }))).toBe("not_found");
  }
});

test("a viewer reads, a member adds and asks, and only an owner runs the goal", async () => {
  const { goal, owner, person, agent } = await world.newGoal();
  const [viewer, member, builder] = [await person("viewer"), await person("member"), await agent()];
  for (const name of ["goal.get", "todo.list", "board.get", "packet.get", "event.list", "member.list"])
    await viewer(name);
  for (const [name, body] of [
    ["todo.add", { title: "T" }],
    ["gate.ask", { question: "Q?" }],
    ["note.add", { text: "N" }],
    ["packet.post", {}],
    ["state.refresh", {}],
  ]) {
    await expectRefused(owner, "forbidden", () => viewer(name, body));
    await member(name, body);
  }
  const owning = [
    ["goal.pause", {}],
    ["goal.update", { quota: { slots: null } }],
    ["member.set", { person: member.id, role: "owner" }],
    ["agent.register", { id: "extra", goals: [goal] }],
  ];
  for (const [name, body] of owning)
    for (const who of [member, builder]) await expectRefused(owner, "forbidden", () => who(name, body));
  for (const [name, body] of [
    ["person.add", { id: "x" }],
    ["goal.create", { id: "x", objective: "X" }],
    ["console.link", {}],
    ["agent.register", { id: "twin", goals: [] }],
  ]) {
    expect(await refusal(builder(name, body))).toBe("forbidden");
  }
  expect(await refusal(owner("todo.claim"))).toBe("forbidden");
  expect(await refusal(owner("member.set", { agent: builder.id, role: "owner" }))).toBe("invalid_input");
});

test("a goal always has an owner: its creator, or for the admin, the operator", async () => {
  const { owner, person } = await world.newGoal();
  expect((await world.admin("goal.create", { id: "admins", objective: "X" })).goal.owners).toEqual(["operator"]);
  await expectRefused(owner, "last_owner", () => owner("member.remove", { person: owner.id }));
  await expectRefused(owner, "last_owner", () => owner("member.set", { person: owner.id, role: "viewer" }));
  const heir = await person(null);
  expect((await owner("goal.update", { owners: [heir.id] })).goal.owners).toEqual([heir.id]);
  expect(await refusal(owner("goal.pause"))).toBe("forbidden");
});

test("an agent that is removed loses its turn and its view", async () => {
  const { owner, agent, addTodo } = await world.newGoal();
  const [builder, todo] = [await agent(), await addTodo()];
  const turn = await takeTurn(builder);
  expect((await owner("member.list")).members).toMatchObject([
    { id: owner.id },
    { id: builder.id, has_token: true, last_seen_at: expect.any(String) },
  ]);
  await owner("member.remove", { agent: builder.id });
  expect(await refusal(turn.done())).toBe("not_found");
  expect(await statusOf(owner, todo)).toBe("todo");
});

test("a token is rotated or revoked by the admin, its holder or an owner of the agent's goals, and stops at once", async () => {
  const { goal, owner, person, agent } = await world.newGoal();
  const { token } = await owner("agent.register", { id: "rotated", goals: [goal] });
  const whoami = (secret) =>
    caller(
      world.url,
      secret,
    )("caller.get").then(
      (reply) => reply.caller.id,
      ({ code }) => code,
    );
  for (const other of [await person("member"), await agent()])
    expect(await refusal(other("token.rotate", { agent: "rotated" }))).toBe("forbidden");

  const own = await caller(world.url, token)("token.rotate", { agent: "rotated" });
  expect([await whoami(token), await whoami(own.token)]).toEqual(["unauthenticated", "rotated"]);
  const raced = await Promise.all([
    owner("token.rotate", { agent: "rotated" }),
    world.admin("token.rotate", { agent: "rotated" }),
  ]);
  expect(new Set(await Promise.all(raced.map((reply) => whoami(reply.token))))).toEqual(
    new Set(["rotated", "unauthenticated"]),
  );
  await owner("token.revoke", { person: owner.id });
  expect(await whoami(owner.token)).toBe("unauthenticated");
});

test("a chat account belongs to one person", async () => {
  await world.admin("person.add", { id: "first", slack_user_id: " u0first " });
  await expect(world.admin("person.add", { id: "second", slack_user_id: "U0FIRST" })).rejects.toThrow(
    /already_exists: slack_user_id/,
  );
  await expect(world.admin("person.update", { person: "operator", slack_user_id: "U0FIRST" })).rejects.toThrow(
    /already_exists: slack_user_id/,
  );
  await world.admin("person.update", { person: "first", slack_user_id: null });
  expect(
    (await world.admin("person.update", { person: "operator", slack_user_id: "U0FIRST" })).person.slack_user_id,
  ).toBe("U0FIRST");
});

test("a token that calls too fast gets 429 after its burst, and others are not held up", async () => {
  const limited = await startTestService({ env: { LOOPGATE_RATE_LIMIT: "1" } });
  onTestFinished(limited.stop);
  const { owner, agent } = await limited.newGoal();
  const builder = await agent();
  const results = await Promise.all(Array.from({ length: 60 }, () => refusal(builder("goal.get"))));
  expect(results.filter((result) => result === "not refused").length).toBeGreaterThanOrEqual(10);
  expect(results).toContain("rate_limited");
  expect(await refusal(owner("goal.get"))).toBe("not refused");
});

test("one agent cannot flood a goal with gates or todos", async () => {
  const { owner, agent } = await world.newGoal();
  const builder = await agent();
  for (let n = 0; n < 200; n++) await builder("gate.ask", { question: `${n}?` });
  expect(await refusal(builder("gate.ask", { question: "One more?" }))).toBe("limit_reached");
  expect((await builder("gate.ask", { question: "1?" })).joined).toBe(true);

  const todos = Array.from({ length: 1000 }, () => ({ title: "T" }));
  for (let n = 0; n < 10; n++) await builder("todo.add-many", { todos });
  expect(await refusal(builder("todo.add", { title: "One more" }))).toBe("limit_reached");
  await owner("todo.add", { title: "A person still can" });
});
