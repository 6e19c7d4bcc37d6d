import { describe, expect, test } from "vitest";
import { expectRefused, proof, refusal, statusOf, takeTurn, verdict, why } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

async function working(fields = {}, terms = {}) {
  const goal = await world.newGoal(fields);
  const [builder, todo] = [await goal.agent(), await goal.addTodo()];
  return { ...goal, builder, todo, turn: await takeTurn(builder, terms) };
}

describe("what LoopX 0.5.1 lets an agent do", () => {
  test("approve its own gate, even under an owner's name", async () => {
    const { owner, builder, agent } = await working();
    const { gate } = await builder("gate.ask", { question: "Publish?" });
    for (const who of [builder, await agent({ id: owner.id })]) {
      await expectRefused(owner, "forbidden", () => who("gate.answer", { gate: gate.id, option: "approve" }));
    }
  });

  test("complete gated work", async () => {
    const { owner, builder, turn } = await working();
    await builder("gate.ask", { question: "Publish?" });
    await expectRefused(owner, "gate_open", turn.done);
  });

  test("complete paused work", async () => {
    const { owner, turn } = await working();
    await owner("goal.pause");
    await expectRefused(owner, "goal_paused", turn.done);
  });

  test("complete work that it never claimed", async () => {
    const { owner, builder, addTodo } = await working();
    const todo = await addTodo();
    await expectRefused(owner, "lease_lost", () =>
      builder("todo.update", { todo, fence: 0, status: "done", evidence: proof }),
    );
  });

  test("spend 52 slots of 3", async () => {
    const { owner, builder } = await working({ quota: { slots: 3 } });
    for (let attempt = 1; attempt < 52; attempt++) {
      await builder("quota.spend-slot");
      await refusal(builder("todo.claim"));
    }
    await expectRefused(owner, "quota_exhausted", () => builder("todo.claim"));
    expect((await owner("goal.get")).goal.quota.slots_used).toBe(3);
  });

  test("write after losing its lease", async () => {
    const { owner, turn } = await working({}, { ttl_seconds: 60 });
    await world.shift(61);
    await expectRefused(owner, "lease_lost", () => turn.update({ evidence: proof }));
  });

  test("overwrite evidence", async () => {
    const { owner, builder, todo, turn } = await working();
    await turn.update({ evidence: [{ summary: "3 of 14 fail", kind: "test", passed: false }] });
    await expectRefused(owner, "invalid_input", () => turn.update({ evidence: [{ seq: 1, summary: "All pass" }] }));
    await expectRefused(owner, "evidence_required", () => turn.done({ evidence: [{ summary: "All fine" }] }));
    await turn.update({ evidence: [{ summary: "14 of 14 pass", kind: "test" }] });
    expect((await builder("todo.get", { todo })).evidence.map(({ summary }) => summary)).toEqual([
      "3 of 14 fail",
      "14 of 14 pass",
    ]);
  });
});

describe("faults reported in other projects", () => {
  test("paperclipai/paperclip#1245: a crashed agent's lock clears", async () => {
    const { agent, turn } = await working({}, { ttl_seconds: 1 });
    await world.shift(2);
    expect((await takeTurn(await agent())).lease.fence).toBeGreaterThan(turn.lease.fence);
    expect(await refusal(turn.done())).toBe("lease_lost");
  });

  test("paperclipai/paperclip#8856: runs that cost no money still use up tokens", async () => {
    const { builder } = await working({ quota: { usd: 5, tokens: 1000 } });
    await builder("quota.spend-slot", { usd: 0, tokens: 1200 });
    expect(await verdict(builder)).toBe("wait quota_exhausted");
  });

  test("NousResearch/hermes-agent#28944: no timer restarts blocked work", async () => {
    const { owner, builder, todo, turn } = await working();
    await turn.finish("blocked", { handoff: why });
    await world.advance(7 * 86_400);
    expect(await statusOf(owner, todo)).toBe("blocked");
    expect((await builder("quota.should-run")).should_run).toBe(false);
  });

  test("langchain-ai/langgraph#6626: parallel questions each have their own id and answer", async () => {
    const { owner, builder, todo } = await working();
    const asked = await Promise.all(["A?", "B?", "C?"].map((question) => builder("gate.ask", { question })));
    expect(new Set(asked.map(({ gate }) => gate.id)).size).toBe(3);
    await owner("gate.answer", { gate: asked[0].gate.id, option: "approve" });
    expect((await owner("gate.list", { status: "open" })).gates).toHaveLength(2);
    expect(await statusOf(owner, todo)).toBe("user_gate");
  });
});
