/** What the store's queries and jobs add to the kernel's rules. */
import { describe, expect, test } from "vitest";
import {
  expectRefused,
  proof,
  refusal,
  serviceForFile,
  statusOf,
  takeTurn,
  verdict,
  why,
} from "../../support/story.ts";

const world = serviceForFile();

async function working() {
  const goal = await world.newGoal();
  const [builder, peer, todo] = [await goal.agent(), await goal.agent(), await goal.addTodo()];
  const turn = await takeTurn(builder);
  const ask = async (fields = {}) => (await builder("gate.ask", { question: "Go on?", ...fields })).gate.id;
  const answer = (gate, option, who = goal.owner, comment?) => who("gate.answer", { gate, option, comment });
  return { ...goal, builder, peer, todo, turn, ask, answer };
}

describe("when quota returns", () => {
  async function metered(quota) {
    const goal = await world.newGoal({ quota, repair_after_turns: 100 });
    await goal.owner("todo.add-many", { todos: [{ title: "A" }, { title: "B" }, { title: "C" }] });
    const builder = await goal.agent();
    const spend = async (cost = {}, who = builder) => (await (await takeTurn(who)).finish("continue", cost)).quota;
    return { ...goal, builder, spend, quota: async () => (await goal.owner("goal.get")).goal.quota };
  }

  test("a charge leaves the window one window after its turn began, with no job run", async () => {
    const { builder, spend, quota } = await metered({ slots: 2, window_seconds: 1000 });
    const first = await takeTurn(builder);
    await world.shift(400);
    await first.finish("continue", { usd: 5 });
    const { returns_at } = await spend({ usd: 1 });
    expect(Date.parse(returns_at) - Date.parse(first.turn.began_at)).toBe(1_000_000);
    await world.shift(601);
    expect(await quota()).toMatchObject({ slots_used: 1, usd_used: 1, returns_at: null });
    expect(await verdict(builder)).toBe("deliver todo_ready");
  });

  test("returns_at is when enough has left, and a report that comes after the window changes nothing in it", async () => {
    const { builder, spend, quota } = await metered({ usd: 10, window_seconds: 1000 });
    await spend({ usd: 1 });
    await world.shift(100);
    const large = await takeTurn(builder);
    const finished = await large.finish("continue", { usd: 20 });
    expect(Date.parse(finished.quota.returns_at) - Date.parse(large.turn.began_at)).toBe(1_000_000);
    await world.shift(1001);
    await builder("quota.spend-slot", { tokens: 500 });
    expect(await quota()).toMatchObject({ slots_used: 0, usd_used: 0, tokens_used: 0 });
  });

  test("an agent's own quota stops that agent alone", async () => {
    const { owner, agent, builder, spend } = await metered({ window_seconds: 500 });
    await owner("member.set", { agent: builder.id, role: "member", quota: { slots: 1 } });
    expect(await spend()).toMatchObject({ agent: { slots: 1, slots_used: 1 }, returns_at: expect.any(String) });
    expect([await verdict(builder), await verdict(await agent())]).toEqual([
      "wait quota_exhausted",
      "deliver todo_ready",
    ]);
    await world.shift(501);
    expect(await verdict(builder)).toBe("deliver todo_ready");
  });
});

describe("the packet", () => {
  test("gives the first reason for waiting that fits any todo", async () => {
    const { owner, builder, peer, turn, addTodo } = await working();
    await turn.finish("blocked", { handoff: why });
    await addTodo({ depends_on: [await addTodo({ capabilities: ["gpu"] })] });
    await addTodo({ not_before: "2999-01-01T00:00:00Z" });
    await addTodo();
    await (await takeTurn(builder)).finish("review", { evidence: proof });
    await addTodo();
    await takeTurn(peer);
    expect((await owner("packet.get")).packet.may_continue).toEqual({ decision: "wait", reason: "held_by_peers" });
  });

  test("a done todo stays done when its evidence goes stale, and the next packet marks it", async () => {
    const { turn, owner, todo } = await working();
    await turn.done({ evidence: [{ summary: "Green", ref: "main", revision: "a" }] });
    await owner("packet.post");
    expect((await owner("packet.get")).packet.evidence_changed).toEqual([]);

    await owner("state.refresh", { revisions: { main: "b" } });
    const { packet } = await owner("state.refresh", { revisions: { main: "c" } });
    expect(packet.evidence_changed).toMatchObject([{ todo, summary: "Green", stale: true }]);
    expect(packet.markdown).toMatch(/\*\*stale\*\* .*Green/);
    expect(await statusOf(owner, todo)).toBe("done");
    await owner("packet.post");
    expect((await owner("packet.get")).packet.evidence_changed).toEqual([]);
  });
});

describe("gates and grants", () => {
  test("an approver who does not exist is not found", async () => {
    const { owner, ask } = await working();
    await expectRefused(owner, "not_found", () => ask({ approvers: ["nobody"] }));
  });

  test("a gate shows that its subject has moved, even once the ref is back", async () => {
    const { builder, ask, answer } = await working();
    const gate = await ask({ action: "git push", subject: { ref: "main", revision: "a" } });
    await answer(gate, "approve");
    await builder("state.refresh", { revisions: { main: "b" } });
    await builder("state.refresh", { revisions: { main: "a" } });
    expect((await builder("gate.get", { gate })).gate.subject_stale).toBe(true);
  });

  test("the fingerprint by which gates are found is the one that 0.1.0 stored", async () => {
    const builder = await (await world.newGoal()).agent();
    const { id } = (await builder("gate.ask", { question: "Announce it too?" })).gate;
    const { fingerprint } = await world.service.database.prisma.gate.findUniqueOrThrow({ where: { id } });
    expect(fingerprint).toBe("AMAqrQx-LTfKKD7kfp-UYE");
  });

  test("grant.list has the grants that are still there to use, newest first", async () => {
    const { owner, builder, ask } = await working();
    const subject = { ref: "main", revision: "a" };
    async function answered(question, action, option = "approve") {
      const gate = await ask({ question, action, subject: action && subject, blocks: "nothing" });
      await owner("gate.answer", { gate, option });
      return gate;
    }
    const [push, publish] = [await answered("1?", "git push"), await answered("2?", "publish")];
    await builder("grant.use", { gate: await answered("Used?", "publish"), action: "publish", subject });
    await owner("grant.revoke", { gate: await answered("Revoked?", "publish") });
    await answered("Rejected?", "publish", "reject");
    await answered("No subject?", null);
    await ask({ question: "Open?", action: "publish", subject });
    expect((await builder("grant.list")).gates).toMatchObject([{ id: publish }, { id: push }]);
    expect((await builder("grant.list", { action: "Git Push" })).gates).toMatchObject([{ id: push }]);
  });
});

describe("todos and leases", () => {
  test("a todo can be moved up, down and to the end", async () => {
    const { owner, agent, addTodo } = await world.newGoal();
    const [a, b, c] = [await addTodo(), await addTodo(), await addTodo()];
    const order = async () => (await owner("todo.list")).todos.map(({ id }) => id);
    await owner("todo.move", { todo: c, before: a });
    expect(await order()).toEqual([c, a, b]);
    expect((await (await agent())("quota.should-run")).todo.id).toBe(c);
    await owner("todo.move", { todo: c, before: b });
    expect(await order()).toEqual([a, c, b]);
    await owner("todo.move", { todo: a });
    expect(await order()).toEqual([c, b, a]);
  });

  test("a handoff to an agent outside the goal is not found", async () => {
    const { turn } = await working();
    expect(await refusal(turn.finish("continue", { handoff: { ...why, to: { agent: "nobody" } } }))).toBe("not_found");
  });

  test("the expiry job records the end of a lease that nobody looked at", async () => {
    const { goal, agent, addTodo } = await world.newGoal();
    const [first] = [await agent(), await addTodo()];
    await takeTurn(first, { ttl_seconds: 60 });
    await world.advance(61);
    const stored = await world.service.database.prisma.event.findMany({ where: { goal, type: "lease.expired" } });
    expect(stored).toMatchObject([{ actor: "loopgate", data: { agent: first.id } }]);
  });

  test("gastownhall/beads#5998: of 20 simultaneous claims, one wins", async () => {
    const { owner, agent, addTodo } = await world.newGoal();
    const todo = await addTodo();
    const agents = await Promise.all(Array.from({ length: 20 }, () => agent()));
    const results = await Promise.all(agents.map((one) => refusal(one("todo.claim", { todo }))));
    expect(results.toSorted((a, b) => a.localeCompare(b))).toEqual([...Array(19).fill("lease_held"), "not refused"]);
    expect((await owner("goal.get")).goal.quota.slots_used).toBe(1);
  });
});
