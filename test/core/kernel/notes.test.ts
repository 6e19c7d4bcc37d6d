import { expect, test } from "vitest";
import { expectRefused } from "../../support/story.ts";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

test("an agent may leave 60 notes an hour", async () => {
  const { owner, agent } = await world.newGoal();
  const builder = await agent();
  for (let n = 0; n < 60; n++) await builder("note.add", { text: "Again" });
  await expectRefused(owner, "limit_reached", () => builder("note.add", { text: "Again" }));
  await owner("note.add", { text: "A person still can" });
  await world.shift(3601);
  expect((await builder("note.add", { text: "Later" })).note).toMatchObject({ by: builder.id, by_kind: "agent" });
});
