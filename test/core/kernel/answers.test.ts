import { describe, expect, test } from "vitest";
import { requireAgentManager } from "../../../src/core/kernel/goal.ts";
import { proof, refusal, statusOf, takeTurn } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();
const push = { action: "git push", subject: { ref: "main", revision: "a" } };

async function working() {
  const goal = await world.newGoal();
  const [builder, approver, todo] = [await goal.agent(), await goal.person("member"), await goal.addTodo()];
  await goal.owner("goal.update", { approvers: [approver.id] });
  const ask = async (fields = {}) => (await builder("gate.ask", { question: "Push?", ...fields })).gate.id;
  return { ...goal, builder, approver, todo, ask, turn: await takeTurn(builder) };
}

const mayAnswer = async (caller, gate) => (await caller("gate.get", { gate })).gate.may_answer;

describe("who may answer", () => {
  test("an invited approver answers a question and a review without being named", async () => {
    const { approver, owner, ask, turn, todo } = await working();
    const { gate } = await approver("gate.answer", { gate: await ask(), option: "approve" });
    expect(gate).toMatchObject({ approvers: [owner.id, approver.id], may_answer: false });
    const [review] = (await turn.finish("review", { evidence: proof })).todo.gates;
    await approver("gate.answer", { gate: review, option: "accept" });
    expect(await statusOf(owner, todo)).toBe("done");
  });

  test("the agent reads the comment of each of two approvers", async () => {
    const { approver, owner, builder, ask } = await working();
    const gate = await ask({ needed: 2 });
    await approver("gate.answer", { gate, option: "approve", comment: "Only after 22:00" });
    await owner("gate.answer", { gate, option: "approve", comment: "Fine" });
    expect((await builder("gate.get", { gate })).gate.votes).toMatchObject([
      { by: approver.id, comment: "Only after 22:00" },
      { by: owner.id, comment: "Fine" },
    ]);
  });

  test("may_answer agrees with gate.answer for everyone, as people come and go", async () => {
    const { owner, approver, builder, person, ask } = await working();
    const [newcomer, member, promoted] = [await person("member"), await person("member"), await person("viewer")];
    const people = [owner, approver, newcomer, member, promoted];
    const gates = [];
    for (const { id } of people) {
      gates.push([await ask({ question: `For all, ${id}?` }), await ask({ question: id, approvers: [approver.id] })]);
    }
    await owner("goal.update", { approvers: [newcomer.id] });
    await owner("member.set", { person: promoted.id, role: "owner" });
    expect(await mayAnswer(builder, gates[0][0])).toBe(false);

    const rights = [];
    for (const [index, caller] of people.entries()) {
      for (const gate of gates[index]) {
        const may = await mayAnswer(caller, gate);
        expect(await refusal(caller("gate.answer", { gate, option: "approve" }))).toBe(
          may ? "not refused" : "forbidden",
        );
        rights.push(may);
      }
    }
    expect(rights).toEqual([true, true, false, false, true, false, false, false, true, true]);
  });
});

test.each([
  ["no", "Fine"],
  ["deny", "Fine"],
  ["reject", "Fine"],
  ["other", " NO! "],
  ["other", "❌ Reject"],
])("with an action, the option %s labelled %j cannot approve", async (id, label) => {
  const { ask } = await working();
  const options = [
    { id: "stop", label: "Stop", effect: "reject" },
    { id, label, effect: "approve" },
  ];
  expect(await refusal(ask({ ...push, options }))).toBe("invalid_input");
  expect(await refusal(ask({ options }))).toBe("not refused");
});

describe("a grant ends", () => {
  async function granted() {
    const goal = await working();
    const gate = await goal.ask(push);
    await goal.approver("gate.answer", { gate, option: "approve" });
    return { ...goal, gate, use: () => refusal(goal.builder("grant.use", { gate, ...push })) };
  }

  test.each(["todo.cancel", "lease.revoke"])(
    "by %s, with or without a holder, and a reopening does not bring it back",
    async (name) => {
      for (const held of [true, false]) {
        const { owner, todo, turn, use } = await granted();
        if (!held) await turn.finish("continue");
        await owner(name, { todo });
        await owner("todo.reopen", { todo });
        expect(await use()).toBe("not_granted");
      }
    },
  );

  test("when its giver revokes it, though no other member may", async () => {
    const { approver, person, builder, gate, use } = await granted();
    for (const other of [await person("member"), builder]) {
      expect(await refusal(other("grant.revoke", { gate }))).toBe("forbidden");
    }
    await approver("grant.revoke", { gate });
    expect(await use()).toBe("not_granted");
  });

  test("even if the yes came after its todo was cancelled", async () => {
    const { owner, builder, todo, ask } = await working();
    const gate = await ask({ ...push, todo, blocks: "nothing" });
    await owner("todo.cancel", { todo });
    await owner("gate.answer", { gate, option: "approve" });
    expect(await refusal(builder("grant.use", { gate, ...push }))).toBe("not_granted");
  });

  test("but not because its turn ended", async () => {
    const { turn, use } = await granted();
    await turn.finish("continue");
    expect(await use()).toBe("not refused");
  });
});

describe("a rejection with carry_on", () => {
  test.each(["todo", "goal"])(
    "grants nothing, does not block the %s, and answers the same question for an hour",
    async (blocks) => {
      const { owner, builder, todo, turn, ask } = await working();
      const asked = { ...push, blocks, todo };
      const gate = await ask(asked);
      const answered = await owner("gate.answer", { gate, option: "reject", carry_on: true });
      expect(answered.gate).toMatchObject({ answer: { effect: "reject", carry_on: true }, grant: null });
      expect(await refusal(builder("grant.use", { gate, ...push }))).toBe("not_granted");
      expect(await builder("quota.should-run")).toMatchObject({ reason: "own_lease" });
      await turn.finish("continue");
      await world.shift(3599);
      expect(await ask({ ...asked, context: "Please" })).toBe(gate);
      await world.shift(1);
      expect(await ask(asked)).not.toBe(gate);
    },
  );

  test("goes only with a rejecting option, on a gate that an agent asked", async () => {
    const { owner, ask } = await working();
    const { gate } = await owner("gate.ask", { question: "Mine?" });
    for (const choice of [
      { gate: await ask(), option: "approve" },
      { gate: gate.id, option: "reject" },
    ]) {
      expect(await refusal(owner("gate.answer", { ...choice, carry_on: true }))).toBe("invalid_input");
    }
  });
});

describe("an agent's token", () => {
  test.each([
    ["the registrar, who owns its goal", "ana", [["ana", "bo"]], true],
    ["another owner of all its goals", "bo", [["ana", "bo"], ["bo"]], true],
    ["the registrar, who was removed", "ana", [["bo"]], false],
    ["the registrar, who added it to a goal of her own afterwards", "ana", [["bo"], ["ana"]], false],
    ["the registrar, while it has no goal", "ana", [], true],
    ["someone else, while it has no goal", "bo", [], false],
  ])("for %s", (_who, id, owners, allowed) => {
    const goals = owners.map((list) => ({ owners: list }));
    const manage = expect(() =>
      requireAgentManager({ kind: "person", id, via: "api" }, { id: "builder", registrar: "ana" }, goals),
    );
    (allowed ? manage.not : manage).toThrow(/owner of all/);
  });

  test("ends its open turn when it is revoked", async () => {
    const { owner, builder, todo } = await working();
    await owner("token.revoke", { agent: builder.id });
    expect((await owner("turn.list")).turns).toMatchObject([{ outcome: "expired", reason: "token_revoked" }]);
    expect(await statusOf(owner, todo)).toBe("todo");
  });
});
