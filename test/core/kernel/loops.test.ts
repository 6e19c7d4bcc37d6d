import { describe, expect, test } from "vitest";
import { refusal, takeTurn, verdict, why } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();
const news = (round) => [{ summary: `Round ${round}`, ref: "main", revision: `r${round}` }];

describe("an owner is asked after 20 turns on a todo", () => {
  const LOOPS = {
    async "blocking and reopening"({ turn, builder, todo }) {
      await turn.finish("blocked", { handoff: why });
      await builder("todo.reopen", { todo });
    },
    async "asking and withdrawing"({ turn, builder }) {
      const { gate } = await builder("gate.ask", { question: "May I?" });
      await turn.finish("continue");
      await builder("gate.withdraw", { gate: gate.id });
    },
    async "cancelling and reopening"({ builder, todo }) {
      for (const name of ["todo.cancel", "todo.reopen"]) await builder(name, { todo });
    },
    async "handing in and reopening"({ turn, builder, todo, round }) {
      await turn.done({ evidence: news(round) });
      await builder("todo.reopen", { todo });
    },
    async "working and pleading an outage"({ turn, builder, round }) {
      await turn.update({ evidence: news(round) });
      await builder("todo.release", { ...turn.held, reason: "provider" });
    },
    async "ending under a pause"({ turn, owner }) {
      await owner("goal.pause");
      await turn.finish("continue");
      await owner("goal.resume");
    },
    "being taken back": ({ owner, todo }) => owner("lease.revoke", { todo }),
  };

  test.each(Object.entries(LOOPS))("of %s", async (_name, loop) => {
    const { owner, agent } = await world.newGoal();
    const builder = await agent();
    const todo = (await builder("todo.add", { title: "Mine" })).todo.id;
    for (let round = 0; round < 20; round++) await loop({ turn: await takeTurn(builder), owner, builder, todo, round });
    expect(await verdict(builder)).toBe("ask gate_open");
    const { gates } = await owner("gate.list", { status: "open" });
    expect(gates).toMatchObject([{ cause: "spinning", todo }]);
    expect(await refusal(builder("gate.withdraw", { gate: gates[0].id }))).toBe("forbidden");
    await owner("gate.withdraw", { gate: gates[0].id });
    expect(await verdict(builder)).toBe("deliver todo_ready");
  });
});

describe("a monitor keeps the cadence that a person gave it", () => {
  test("when an agent blocks and reopens it, though an owner's reopening makes it due", async () => {
    const { owner, agent, addTodo } = await world.newGoal();
    const [builder, todo] = [await agent(), await addTodo({ every_seconds: 600 })];
    await (await takeTurn(builder)).finish("blocked", { handoff: why });
    await builder("todo.reopen", { todo });
    expect(await verdict(builder)).toBe("wait not_due");
    await world.advance(600);
    await (await takeTurn(builder)).finish("blocked", { handoff: why });
    await owner("todo.reopen", { todo });
    expect(await verdict(builder)).toBe("deliver monitor_due");
  });

  test("when the agent that added it tries to clear its next time", async () => {
    const { owner, agent } = await world.newGoal();
    const builder = await agent();
    const todo = (await builder("todo.add", { title: "Watch", every_seconds: 60 })).todo.id;
    await owner("todo.edit", { todo, every_seconds: 600 });
    await (await takeTurn(builder)).finish("continue");
    expect(await refusal(builder("todo.edit", { todo, not_before: null }))).toBe("forbidden");
  });
});

describe("a person's ready todo is passed over by at most 20 turns", () => {
  async function passedOver(fields = {}, between = async (_goal) => {}) {
    const goal = await world.newGoal();
    const [builder, theirs] = [await goal.agent(), await goal.addTodo({ priority: "P3" })];
    const addOwn = async () => (await builder("todo.add", { title: "Mine", priority: "P0", ...fields })).todo.id;
    for (let round = 0; round < 20; round++) {
      const own = await addOwn();
      const turn = await takeTurn(builder);
      expect(turn.todo.id).toBe(own);
      await turn.done();
      await between({ builder, theirs });
    }
    return { ...goal, builder, theirs, own: await addOwn() };
  }

  test.each([{}, { every_seconds: 600 }])("on own todos with %j, and a claim by id is then refused", async (fields) => {
    const { builder, theirs, own } = await passedOver(fields);
    expect(await refusal(builder("todo.claim", { todo: own }))).toBe("passed_over");
    const turn = await takeTurn(builder);
    expect(turn.todo.id).toBe(theirs);
    await turn.finish("continue");
    expect((await takeTurn(builder)).todo.id).toBe(own);
  });

  test("although the agent gates it for a moment, or takes it and pleads an outage", async () => {
    const { builder, theirs } = await passedOver({}, async ({ builder, theirs: todo }) => {
      const { gate } = await builder("gate.ask", { question: "Really?", todo });
      await builder("gate.withdraw", { gate: gate.id });
      const { lease } = await builder("todo.claim", { todo });
      await builder("todo.release", { todo, fence: lease.fence, reason: "provider" });
    });
    expect((await takeTurn(builder)).todo.id).toBe(theirs);
  });

  test("but it does not overtake a person's more urgent todo, or stop an agent that cannot take it", async () => {
    const { owner, builder, theirs, own, addTodo } = await passedOver({ priority: "P1" });
    const urgent = await addTodo({ priority: "P0" });
    const turn = await takeTurn(builder);
    expect(turn.todo.id).toBe(urgent);
    await turn.done();
    await owner("todo.edit", { todo: theirs, capabilities: ["rust"] });
    expect((await takeTurn(builder)).todo.id).toBe(own);
  });
});

describe("a handoff's to", () => {
  async function team(fields = {}) {
    const goal = await world.newGoal();
    const [builder, peer] = [await goal.agent({ capabilities: ["go"] }), await goal.agent({ capabilities: ["rust"] })];
    const todo = await goal.addTodo({ priority: "P0", ...fields });
    const turn = await takeTurn(builder);
    const handOff = async (to) => (await turn.finish("continue", { handoff: { ...why, to } })).todo.reserved;
    return { ...goal, builder, peer, todo, turn, handOff };
  }

  test("reserves nothing if no agent has the capability, or if the agent named could not take the todo", async () => {
    const unknown = await team();
    expect(await unknown.handOff({ capability: "magic" })).toBeNull();
    expect(await verdict(unknown.builder)).toBe("deliver todo_ready");
    const unable = await team({ capabilities: ["go"] });
    expect(await unable.handOff({ agent: unable.peer.id })).toBeNull();
    const revoked = await team();
    await revoked.owner("token.revoke", { agent: revoked.peer.id });
    expect(await revoked.handOff({ capability: "rust" })).toBeNull();
  });

  test("reserves no follow-up for nobody, and no review for its own author", async () => {
    const followed = await team();
    await followed.turn.done({ handoff: { ...why, to: { capability: "magic" }, todos: [{ title: "Next" }] } });
    expect(await verdict(followed.builder)).toBe("deliver todo_ready");
    const reviewed = await team({ review: "agent" });
    await reviewed.turn.done({ handoff: { ...why, to: { capability: "go" } } });
    expect(await verdict(reviewed.peer)).toBe("deliver review_ready");
  });

  test("does not keep a review for the author who reserved the todo earlier in its turn", async () => {
    const { builder, peer, turn } = await team({ review: "agent" });
    await turn.update({ handoff: { ...why, to: { agent: builder.id } } });
    await turn.done();
    expect(await verdict(peer)).toBe("deliver review_ready");
  });

  test("stops reserving when an edit asks for what its agent lacks, and not for another edit", async () => {
    const { owner, builder, peer, todo, handOff } = await team();
    await handOff({ agent: peer.id });
    await owner("todo.edit", { todo, priority: "P1" });
    expect(await verdict(builder)).toBe("wait missing_capability");
    await owner("todo.edit", { todo, capabilities: ["go"] });
    expect(await verdict(builder)).toBe("deliver todo_ready");
  });

  test("stops reserving when the last agent that fits it leaves", async () => {
    const { owner, builder, peer, handOff } = await team();
    expect(await handOff({ capability: "rust" })).toMatchObject({ capability: "rust" });
    await owner("member.remove", { agent: peer.id });
    expect(await verdict(builder)).toBe("deliver todo_ready");
  });
});

describe("a turn that outlasts the window", () => {
  async function longTurn() {
    const { agent, addTodo } = await world.newGoal({ quota: { usd: 100, window_seconds: 600 } });
    const builder = await agent();
    await addTodo();
    const used = async () => (await builder("quota.should-run")).quota;
    return { builder, used, turn: await takeTurn(builder) };
  }

  test("is charged as of its end, once, and for one window", async () => {
    const { builder, turn, used } = await longTurn();
    await world.advance(1000);
    await builder("turn.progress", { turn: turn.turn.id, activity: "Spending", usd: 200 });
    await turn.finish("continue", { usd: 500 });
    await world.advance(599);
    expect(await used()).toMatchObject({ slots_used: 1, usd_used: 500 });
    expect(await verdict(builder)).toBe("wait quota_exhausted");
    await world.advance(1);
    expect(await used()).toMatchObject({ slots_used: 0, usd_used: 0 });
  });

  test("and its lease is charged as of its report", async () => {
    const { builder, turn, used } = await longTurn();
    await world.advance(7200);
    await builder("quota.spend-slot", { turn: turn.turn.id, usd: 500 });
    expect(await used()).toMatchObject({ slots_used: 1, usd_used: 500 });
  });
});
