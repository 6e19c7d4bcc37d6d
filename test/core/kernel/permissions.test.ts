import { expect, test } from "vitest";
import { eventTypes, expectRefused, statusOf } from "../../support/story.ts";
import { superviseTurn } from "../../support/supervised.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

async function running(fields = {}) {
  const made = await world.newGoal({ repair_after_turns: 100, ...fields });
  const [builder, todo] = [await made.agent(), await made.addTodo()];
  const next = (agent = builder) => superviseTurn(agent);
  const answer = ({ gate }, option, comment?) => made.owner("gate.answer", { gate: gate.id, option, comment });
  return { ...made, builder, todo, next, answer, turn: await next() };
}

const push = (revision) => ({ action: "git push", subject: { ref: "work", revision } });

test("a request is a gate over the todo that holds the exact command, and asking again waits on it", async () => {
  const { owner, builder, todo, turn } = await running();
  const command = " RM -rf  build\nmake ";
  const first = await turn.permit(command, { reason: "A clean build" });
  expect(first).toMatchObject({
    decision: "wait",
    gate: { cause: "permission", command, context: "A clean build", asked_by: builder.id, todo, blocks: "todo" },
  });
  expect(first.gate.question).toContain(command);
  expect(await turn.permit(command, { reason: "Another reason" })).toMatchObject({ gate: { id: first.gate.id } });
  expect((await turn.permit(command, { digest: "ff" })).gate.id).not.toBe(first.gate.id);
  expect(await statusOf(owner, todo)).toBe("user_gate");
  expect((await builder("gate.ask", { question: "Go on?" })).gate.command).toBeNull();
});

test("its question is in the goal's language, shows what is invisible, and keeps to a question's length", async () => {
  const { turn } = await running({ language: "zh" });
  expect((await turn.permit("ls \u202e")).gate.question).toBe("是否运行一次此命令？ls ‹U+202E›");
  const { gate } = await turn.permit("😀".repeat(2000));
  expect([[...gate.question].length, [...gate.command].length]).toEqual([2000, 2000]);
});

test("one yes is one run, even when requests race", async () => {
  const { turn, answer } = await running();
  const asked = await turn.permit("npm install");
  await answer(asked, "approve");
  const replies = await Promise.all([1, 2, 3].map(() => turn.permit("npm install")));
  expect(replies.map(({ decision }) => decision).sort()).toEqual(["allow", "wait", "wait"]);
  expect(new Set(replies.map(({ gate }) => gate.id)).size).toBe(2);
});

test.each([
  ["a rejection", ({ answer }, asked) => answer(asked, "reject")],
  ["an owner's withdrawal", ({ owner }, { gate }) => owner("gate.withdraw", { gate: gate.id })],
  ["the agent's own withdrawal", ({ turn }, { gate }) => turn.host("gate.withdraw", { gate: gate.id })],
  [
    "a yes that is taken back",
    ({ owner, answer }, asked) => answer(asked, "approve").then(() => owner("grant.revoke", { gate: asked.gate.id })),
  ],
])("%s denies the command, and the turn goes on to done with no review", async (_, refuse) => {
  const story = await running();
  const asked = await story.turn.permit("curl example.invalid");
  await refuse(story, asked);
  expect(await story.turn.permit("curl example.invalid")).toMatchObject({
    decision: "deny",
    gate: { id: asked.gate.id },
  });
  expect((await story.turn.done()).todo.status).toBe("done");
});

test.each([
  ["approve", "allow"],
  ["reject", "deny"],
])(
  "%s holds for the todo's next turn, whoever takes it and despite outages, and then lapses",
  async (option, decision) => {
    const { agent, turn, next, answer } = await running();
    const asked = [await turn.permit("make one"), await turn.permit("make two")];
    await turn.finish("continue");
    for (const request of asked) await answer(request, option);
    for (const reason of ["provider", "rate_limited"]) await (await next()).release({ reason });

    const second = await next(await agent());
    expect((await second.permit("make one")).decision).toBe(decision);
    await second.finish("continue");
    const third = await next();
    expect(third.brief.answers).toEqual([]);
    expect((await third.permit("make two")).decision).toBe("wait");
  },
);

test("a yes waits out a pause, and is for the runner alone to use", async () => {
  const { owner, builder, turn, answer } = await running();
  const asked = await turn.permit("git push", push("a"));
  await answer(asked, "approve");
  await expectRefused(owner, "not_granted", () => builder("grant.use", { gate: asked.gate.id, ...push("a") }));
  expect((await builder("grant.list")).gates).toEqual([]);
  await owner("goal.pause");
  await expectRefused(owner, "goal_paused", () => turn.permit("git push", push("a")));
  await owner("goal.resume");
  expect((await turn.permit("git push", push("a"))).decision).toBe("allow");
});

test("another commit is another request, and no ref has any part in it", async () => {
  const { owner, builder, turn, answer } = await running();
  await answer(await turn.permit("git push", push("a")), "approve");
  expect((await turn.permit("git push", push("b"))).decision).toBe("wait");
  expect(await eventTypes(owner, "ref")).toEqual([]);
  await builder("state.refresh", { revisions: { work: "c" } });
  expect(await turn.permit("git push", push("a"))).toMatchObject({ decision: "allow", gate: { subject_stale: false } });
});
