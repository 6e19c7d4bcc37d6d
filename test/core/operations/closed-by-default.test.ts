import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { invoke } from "../../../src/core/operations/invoke.ts";
import { startTestService } from "../../support/service.ts";

const loopgate = await startTestService();
afterAll(() => loopgate.stop());

test("an operation that needs a role and forgets to load its goal can neither reply nor commit", async () => {
  const { goal, owner } = await loopgate.newGoal();
  const declared = {
    name: "test.careless",
    callers: ["person"],
    role: "owner",
    input: z.object({ goal: z.string().optional() }),
  };
  const call = (run, body, kind = "person") =>
    invoke(loopgate.service, { ...declared, run }, body, { kind, id: "stranger" });
  const write = ({ store }) =>
    store.change(async (tx) => tx.write(tx.sql`update goal set objective = 'Mine' where id = ${goal}`));

  await expect(call(async () => ({ secret: 1 }), { goal })).rejects.toThrow("never loaded its goal");
  await expect(call(write, { goal })).rejects.toThrow("never loaded its goal");
  await expect(call(write, {}, "agent")).rejects.toMatchObject({ code: "forbidden" });
  expect((await owner("goal.get")).goal.objective).toBe("Ship 2.0");
});
