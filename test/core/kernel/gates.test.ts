import { describe, expect, test } from "vitest";
import { expectRefused, proof, refusal, statusOf, takeTurn, verdict } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

const OPTIONS = [
  { id: "eu", label: "Europe", effect: "approve" },
  { id: "us", label: "America", effect: "approve" },
  { id: "rethink", label: "Rethink", effect: "revise" },
  { id: "no", label: "No", effect: "reject" },
];

async function working() {
  const goal = await world.newGoal();
  const [builder, peer, todo] = [await goal.agent(), await goal.agent(), await goal.addTodo()];
  const turn = await takeTurn(builder);
  const ask = async (fields = {}, asker = builder) =>
    (await asker("gate.ask", { question: "Go on?", ...fields })).gate.id;
  const answer = (gate, option, who = goal.owner, comment?) => who("gate.answer", { gate, option, comment });
  const approver = async () => {
    const person = await goal.person(null);
    const { approvers } = (await goal.owner("goal.get")).goal;
    await goal.owner("goal.update", { approvers: [...approvers, person.id] });
    return person;
  };
  return { ...goal, builder, peer, todo, turn, ask, answer, approver };
}

describe("asking", () => {
  test("a gate blocks the todo that the asker names or holds, else nothing; a peer's is refused", async () => {
    const { builder, peer, owner, todo, addTodo } = await working();
    expect((await builder("gate.ask", { question: "A?" })).gate).toMatchObject({
      blocks: "todo",
      todo,
      approvers: [owner.id],
      asked_by: builder.id,
      kind: "question",
      status: "open",
      answer: null,
      options: [
        { id: "approve", label: "Approve", effect: "approve" },
        { id: "reject", label: "Reject", effect: "reject" },
      ],
    });
    expect((await peer("gate.ask", { question: "B?" })).gate).toMatchObject({ blocks: "nothing", todo: null });
    const named = await addTodo();
    expect((await peer("gate.ask", { question: "C?", todo: named })).gate).toMatchObject({
      blocks: "todo",
      todo: named,
    });
    await expectRefused(owner, "lease_held", () => peer("gate.ask", { question: "D?", todo }));
    await expectRefused(owner, "invalid_input", () => peer("gate.ask", { question: "E?", blocks: "todo" }));
  });

  test("an agent cannot choose who answers beyond the goal's own list, or ask for more votes than there are people", async () => {
    const { ask, person, owner, approver } = await working();
    const [member, listed] = [await person("member"), await approver()];
    await expectRefused(owner, "forbidden", () => ask({ approvers: [member.id] }));
    await expectRefused(owner, "invalid_input", () => ask({ approvers: [listed.id], needed: 3 }));
  });

  test("an option's effect is never guessed", async () => {
    const { ask } = await working();
    await expect(
      ask({
        options: [
          { id: "yes", label: "Yes" },
          { id: "no", label: "No" },
        ],
      }),
    ).rejects.toThrow(/options\[0\]\.effect: is required/);
    await expect(ask({ options: [OPTIONS[0], OPTIONS[0]] })).rejects.toThrow(/options: each needs an id/);
    await expect(ask({ recommend: "maybe" })).rejects.toThrow(/recommend: must be/);
  });

  test("the same question joins, whatever its case and spacing; any other difference is a new gate", async () => {
    const { builder, ask } = await working();
    const id = await ask({ question: "Publish 2.0 now?" });
    expect(await builder("gate.ask", { question: " publish  2.0\nNOW? " })).toMatchObject({
      joined: true,
      gate: { id },
    });
    const subject = { ref: "main", revision: "a" };
    const others = [
      { blocks: "goal" },
      { options: OPTIONS },
      { subject },
      { subject, action: "push" },
      { question: "Publish 2.1 now?" },
    ];
    for (const other of others)
      expect((await builder("gate.ask", { question: "Publish 2.0 now?", ...other })).joined).toBe(false);
  });

  test("a rejection answers the same question until an owner lifts it, or for an hour if it blocks nothing", async () => {
    const { owner, peer, todo, ask, answer } = await working();
    const [over, loose] = [await ask(), await ask({}, peer)];
    await answer(over, "reject");
    await answer(loose, "reject");
    await world.shift(3500);
    expect(await peer("gate.ask", { question: "Go on?" })).toMatchObject({
      joined: true,
      gate: { id: loose, answer: { effect: "reject" } },
    });
    await world.shift(200);
    expect(await ask({}, peer)).not.toBe(loose);
    expect([await ask({ todo }), await ask()]).toEqual([over, over]);
    await owner("todo.reopen", { todo });
    expect(await ask({ todo })).not.toBe(over);
  });
});

describe("answering", () => {
  test("only an owner or a named approver may, and that is checked when the answer comes", async () => {
    const { owner, admin, builder, person, ask, answer, approver } = await working();
    const [named, unnamed, dropped] = [await approver(), await approver(), await approver()];
    const gate = await ask({ approvers: [named.id, dropped.id] });
    await owner("goal.update", { approvers: [named.id, unnamed.id] });
    for (const who of [builder, admin, unnamed, dropped, await person("member"), await person("viewer")]) {
      await expectRefused(owner, "forbidden", () => answer(gate, "approve", who));
    }
    expect(await refusal(answer(gate, "approve", await person(null)))).toBe("not_found");
    expect((await answer(gate, "approve", named, "Fine")).gate.answer).toMatchObject({
      option: "approve",
      effect: "approve",
      by: named.id,
      via: "api",
      comment: "Fine",
    });
    expect(
      (await answer(await ask({ question: "Other?", approvers: [named.id] }), "approve", await person("owner"))).gate
        .status,
    ).toBe("answered");
  });

  test("the first answer stands, and a closed gate takes none", async () => {
    const { owner, ask, answer } = await working();
    const [answered, withdrawn, expired] = [
      await ask(),
      await ask({ question: "B?" }),
      await ask({ question: "C?", deadline_seconds: 10 }),
    ];
    await answer(answered, "approve");
    await owner("gate.withdraw", { gate: withdrawn });
    await world.shift(11);
    await expectRefused(owner, "already_answered", () => answer(answered, "reject"));
    await expectRefused(owner, "gate_closed", () => answer(withdrawn, "approve"));
    await expectRefused(owner, "gate_closed", () => answer(expired, "approve"));
    await expectRefused(owner, "invalid_input", () => answer(answered, "maybe"));
  });

  test("with several needed, that many must choose one option; one no is enough", async () => {
    const { owner, ask, answer, approver } = await working();
    const [a, b] = [await approver(), await approver()];
    const terms = { options: OPTIONS, approvers: [a.id, b.id], needed: 2 };
    const gate = await ask(terms);
    await answer(gate, "eu", a);
    await expectRefused(owner, "already_answered", () => answer(gate, "eu", a));
    expect((await answer(gate, "us", b)).gate).toMatchObject({ status: "open", votes: [{ by: a.id }, { by: b.id }] });
    expect((await answer(gate, "us")).gate).toMatchObject({ status: "answered", answer: { option: "us" } });

    for (const option of ["rethink", "no"]) {
      const other = await ask({ ...terms, question: `${option}?` });
      await answer(other, "eu", a);
      expect((await answer(other, option, b, "Because")).gate.answer.option).toBe(option);
    }
  });

  test("the vote of someone who has since lost the right does not count", async () => {
    const { owner, ask, answer, approver } = await working();
    const [a, b] = [await approver(), await approver()];
    const gate = await ask({ approvers: [a.id, b.id], needed: 2 });
    await answer(gate, "approve", a);
    await owner("member.remove", { person: a.id });
    expect((await answer(gate, "approve", b)).gate.status).toBe("open");
  });
});

describe("what a gate blocks", () => {
  test("a covered todo is user_gate and cannot be handed in; approved in time, the same turn goes on", async () => {
    const { owner, todo, turn, builder, ask, answer } = await working();
    const gate = await ask();
    expect((await owner("todo.get", { todo })).todo).toMatchObject({ status: "user_gate", holder: builder.id });
    expect(await refusal(turn.done())).toBe("gate_open");
    expect(await refusal(turn.finish("review", { evidence: proof }))).toBe("gate_open");
    await builder("lease.renew", turn.held);
    await answer(gate, "approve");
    expect(await statusOf(owner, todo)).toBe("running");
    expect((await turn.done()).todo.status).toBe("done");
  });

  const noes = [
    ["rejection", (answer, gate) => answer(gate, "reject")],
    ["expiry", () => world.shift(61)],
  ];

  test.each(noes)(
    "%s ends the turn and blocks the todo until an owner reopens it, whatever is approved later",
    async (_how, end) => {
      const { owner, builder, todo, turn, ask, answer } = await working();
      const [gate, other] = [await ask({ deadline_seconds: 60 }), await ask({ question: "And this?" })];
      await end(answer, gate);
      expect((await owner("todo.get", { todo })).todo).toMatchObject({ status: "blocked", holder: null });
      expect(await refusal(turn.finish("continue"))).toBe("lease_lost");
      await answer(other, "approve");
      expect(await verdict(builder)).toBe("wait blocked");
      expect(await refusal(builder("todo.reopen", { todo }))).toBe("forbidden");
      await owner("todo.reopen", { todo });
      expect(await verdict(builder)).toBe("deliver todo_ready");
    },
  );

  test.each(noes)("%s of a gate over the goal pauses it", async (_how, end) => {
    const { owner, builder, ask, answer } = await working();
    const [gate, other] = [
      await ask({ blocks: "goal", deadline_seconds: 60 }),
      await ask({ blocks: "goal", question: "And this?" }),
    ];
    await end(answer, gate);
    await answer(other, "approve");
    expect(await verdict(builder)).toBe("quiet goal_paused");
    await owner("goal.resume");
    expect(await verdict(builder)).toBe("deliver own_lease");
  });
});

describe("withdrawing", () => {
  test("an agent may withdraw only what it alone asked and nobody voted on; an owner may withdraw any", async () => {
    const { owner, builder, peer, ask, answer, approver } = await working();
    const shared = await ask({ blocks: "nothing" });
    await ask({}, peer);
    const voter = await approver();
    const voted = await ask({ question: "Two?", approvers: [voter.id], needed: 2 });
    await answer(voted, "approve", voter);
    for (const gate of [shared, voted, await ask({ question: "Theirs?" }, peer)]) {
      await expectRefused(owner, "forbidden", () => builder("gate.withdraw", { gate }));
      expect((await owner("gate.withdraw", { gate })).gate).toMatchObject({ status: "withdrawn", answer: null });
    }
  });

  test("a todo whose gate an agent withdrew needs a person's review", async () => {
    const { builder, turn, ask } = await working();
    await builder("gate.withdraw", { gate: await ask() });
    expect((await turn.done()).todo).toMatchObject({ status: "review", review: "person" });
  });

  test("a peer cannot force a review on a held todo by asking about it and withdrawing", async () => {
    const { peer, todo, turn, ask } = await working();
    await peer("gate.withdraw", { gate: await ask({ todo, blocks: "nothing" }, peer) });
    expect((await turn.done()).todo.status).toBe("done");
  });

  test("closing a goal is final, and withdraws its gates", async () => {
    const { owner, ask, addTodo } = await working();
    await ask();
    await ask({ blocks: "goal" });
    await owner("goal.close");
    expect((await owner("gate.list")).gates).toMatchObject([{ status: "withdrawn" }, { status: "withdrawn" }]);
    for (const attempt of [
      () => owner("goal.resume"),
      () => owner("goal.update", { objective: "More" }),
      addTodo,
      () => ask({ question: "New?" }),
    ]) {
      await expectRefused(owner, "goal_closed", attempt);
    }
  });
});

describe("grants", () => {
  const subject = { ref: "main", revision: "a" };
  const terms = { action: "git push", subject };

  test("an action needs a subject", async () => {
    await expect((await working()).ask({ action: "git push" })).rejects.toThrow(/invalid_input: subject/);
  });

  test("one is for that action, ref and revision, for the asker, once", async () => {
    const { owner, builder, peer, ask, answer } = await working();
    const gate = await ask(terms);
    const use = (fields = {}, who = builder) => who("grant.use", { gate, ...terms, ...fields });
    await expectRefused(owner, "gate_open", use);
    await answer(gate, "approve");
    await expectRefused(owner, "not_granted", () => use({}, peer));
    for (const other of [
      { action: "npm publish" },
      { action: null },
      { subject: { ...subject, ref: "dev" } },
      { subject: { ...subject, revision: "b" } },
    ]) {
      await expectRefused(owner, "grant_mismatch", () => use(other));
    }
    expect((await use()).grant).toMatchObject({ gate, ...terms, used_by: builder.id, used_at: expect.any(String) });
    await expectRefused(owner, "grant_used", () => use({ action: "npm publish" }));
    await expectRefused(owner, "grant_used", () => owner("grant.revoke", { gate }));
  });

  test("the todo's next holder may use it", async () => {
    const { peer, turn, ask, answer } = await working();
    const gate = await ask(terms);
    await turn.finish("continue");
    await answer(gate, "approve");
    await takeTurn(peer);
    expect((await peer("grant.use", { gate, ...terms })).grant.used_by).toBe(peer.id);
  });

  test("it goes stale when its ref moves, and stays stale", async () => {
    const { builder, ask, answer } = await working();
    const gate = await ask(terms);
    await answer(gate, "approve");
    await builder("state.refresh", { revisions: { main: "b" } });
    await builder("state.refresh", { revisions: { main: "a" } });
    expect(await refusal(builder("grant.use", { gate, ...terms }))).toBe("grant_stale");
  });

  test("it waits while a later rejection blocks its todo", async () => {
    const { owner, builder, todo, ask, answer } = await working();
    const gate = await ask(terms);
    await answer(gate, "approve");
    await answer(await ask({ question: "The tests fail. Push anyway?" }), "reject");
    expect(await refusal(builder("grant.use", { gate, ...terms }))).toBe("not_granted");
    await owner("todo.reopen", { todo });
    await builder("grant.use", { gate, ...terms });
  });

  test("nothing but a standing approval with a subject grants anything", async () => {
    const { owner, builder, ask, answer } = await working();
    const loose = (question, more = {}) => ask({ question, blocks: "nothing", options: OPTIONS, ...terms, ...more });
    const gates = [
      await loose("A?"),
      await loose("B?"),
      await loose("C?"),
      await loose("D?"),
      await loose("E?", { action: null, subject: null }),
    ];
    await answer(gates[0], "no");
    await answer(gates[1], "rethink", owner, "Not so");
    await owner("gate.withdraw", { gate: gates[2] });
    await answer(gates[3], "eu");
    await owner("grant.revoke", { gate: gates[3] });
    await answer(gates[4], "eu");
    gates.push(await loose("F?", { deadline_seconds: 1 }));
    await world.shift(2);
    for (const gate of gates) expect(await refusal(builder("grant.use", { gate, ...terms }))).toBe("not_granted");
  });

  test("the goal's authority reaches the agent in its brief", async () => {
    const { agent, addTodo } = await world.newGoal({ authority: ["git push"] });
    await addTodo();
    expect((await takeTurn(await agent())).brief.authority).toEqual(["git push"]);
  });
});
