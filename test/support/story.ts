import { afterAll, beforeAll, expect } from "vitest";
import type { startTestService } from "./service.ts";

/** One service for a test file. Read it through the returned object inside tests, not at load time. */
export function serviceForFile(options = {}) {
  const world = {} as Awaited<ReturnType<typeof startTestService>>;
  beforeAll(async () => {
    // Imported late, because the kernel's tests use the steps below and need no service.
    const service = await import("./service.ts");
    Object.assign(world, await service.startTestService(options));
  });
  afterAll(() => world.stop());
  return world;
}

export const proof = [{ summary: "The tests pass" }];
export const why = { summary: "Here is why" };

/** Begins a turn on the agent's next todo, and returns the ways to write under it. */
export async function takeTurn(agent, terms = {}) {
  const begun = await agent("turn.begin", terms);
  expect(begun).toMatchObject({ should_run: true });
  const held = { todo: begun.todo.id, fence: begun.lease.fence };
  return {
    ...begun,
    held,
    update: (fields) => agent("todo.update", { ...held, ...fields }),
    finish: (outcome, fields = {}) => agent("turn.finish", { turn: begun.turn.id, outcome, ...fields }),
    done: (fields = {}) => agent("turn.finish", { turn: begun.turn.id, outcome: "done", evidence: proof, ...fields }),
  };
}

export async function statusOf(member, todo) {
  return (await member("todo.get", { todo })).todo.status;
}

export async function eventTypes(member, type?) {
  return (await member("event.list", { type, limit: 200 })).events.map((event) => event.type);
}

/** The decision and its reason, as in the table: "wait blocked". */
export async function verdict(agent) {
  const { decision, reason } = await agent("quota.should-run");
  return `${decision} ${reason}`;
}

export async function refusal(call) {
  return call.then(
    () => "not refused",
    (error) => error.code,
  );
}

/** Expects a refusal with this code, and that nothing which a member can see has changed. */
export async function expectRefused(member, code, attempt) {
  const look = () =>
    Promise.all(
      ["goal.get", "todo.list", "gate.list", "turn.list", "event.list"].map((name) =>
        member(name, name === "goal.get" ? {} : { limit: 200 }),
      ),
    );
  const before = await look();
  expect(await refusal(attempt())).toBe(code);
  expect(await look()).toEqual(before);
}
