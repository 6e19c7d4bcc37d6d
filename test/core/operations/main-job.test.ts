import { describe, expect, onTestFinished, test } from "vitest";
import { hasMode, MODES } from "../../support/database.ts";
import { startTestService } from "../../support/service.ts";

describe.each(MODES)("on %s", (mode) => {
  test.skipIf(!hasMode[mode])("an agent takes a todo, asks, is released by the answer, and finishes", async () => {
    const world = await startTestService({ mode, worker: true });
    onTestFinished(world.stop);
    const { owner, agent, addTodo } = await world.newGoal({ quota: { usd: 5 } });
    const builder = await agent();
    const first = await addTodo({ write_scope: ["src/**"] });
    const second = await addTodo({ depends_on: [first] });

    const { turn, brief } = await builder("turn.begin", {}, { key: "begin" });
    expect(brief).toMatchObject({ objective: "Ship 2.0", todo: { id: first }, allowance: { usd: 0.5 } });
    const { gate } = await builder("gate.ask", { question: "Publish 2.0.0?" });
    const waiting = builder("gate.get", { gate: gate.id, wait_seconds: 60 });
    await owner("gate.answer", { gate: gate.id, option: "approve" });
    expect((await waiting).gate.answer).toMatchObject({ option: "approve", by: owner.id, via: "api" });

    const evidence = [{ summary: "Published", ref: "main", revision: "a1" }];
    const finished = await builder("turn.finish", {
      turn: turn.id,
      outcome: "done",
      evidence,
      handoff: { summary: "Out" },
      usd: 0.07,
    });
    expect(finished).toMatchObject({ todo: { status: "done" }, quota: { slots_used: 1, usd_used: 0.07 } });
    expect(await builder("quota.should-run")).toMatchObject({ decision: "deliver", todo: { id: second } });

    const { packet } = await owner("packet.post");
    expect(packet).toMatchObject({
      next: [{ id: second }],
      evidence_changed: [{ summary: "Published", stale: false }],
    });
    expect((await owner("todo.get", { todo: first })).gates).toMatchObject([{ status: "answered" }]);
    expect((await owner("board.get")).columns.map(({ total }) => total)).toEqual([1, 0, 0, 0, 0, 0, 1]);
    await world.advance(86_400);
    expect((await owner("goal.get")).goal.quota).toMatchObject({ slots_used: 0, usd_used: 0 });
  });
});
