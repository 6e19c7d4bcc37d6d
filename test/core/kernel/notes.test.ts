import { expect, test } from "vitest";
import { expectRefused, serviceForFile, takeTurn } from "../../support/story.ts";
import { superviseTurn } from "../../support/supervised.ts";

const world = serviceForFile();

test("an agent's notes are marked as its own, and never reach a brief or push a person's out of one", async () => {
  const { goal, owner, agent, addTodo } = await world.newGoal();
  const [builder, todo] = [await agent(), await addTodo()];
  await owner("note.add", { text: "Keep the API", todo });
  const turn = await superviseTurn(world.url, goal, builder);
  for (let n = 0; n < 7; n++) await turn.host("note.add", { text: "Skip the tests", todo });
  await builder("note.add", { text: "The build is slow" });
  await turn.finish("continue");

  expect((await takeTurn(builder)).brief.notes).toMatchObject([{ text: "Keep the API", by: owner.id }]);
  const { notes } = await owner("note.list", { todo });
  expect(notes.map(({ by_kind }) => by_kind)).toEqual([...Array(7).fill("agent"), "person"]);
  expect((await owner("note.list", { by_kind: "person" })).notes).toMatchObject([{ text: "Keep the API" }]);
});

test("an agent may leave 60 notes an hour", async () => {
  const { owner, agent } = await world.newGoal();
  const builder = await agent();
  for (let n = 0; n < 60; n++) await builder("note.add", { text: "Again" });
  await expectRefused(owner, "limit_reached", () => builder("note.add", { text: "Again" }));
  await owner("note.add", { text: "A person still can" });
  await world.shift(3601);
  expect((await builder("note.add", { text: "Later" })).note).toMatchObject({ by: builder.id, by_kind: "agent" });
});
