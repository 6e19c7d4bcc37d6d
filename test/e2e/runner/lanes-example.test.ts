import { expect, test } from "vitest";
import { generate, rmse, START, train } from "../../../examples/auto-research/problem.js";
import { packagePath } from "../../../src/shared/package-root.ts";
import { launch } from "../../support/cli.ts";
import { builtCli } from "../../support/process.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { serviceForFile } from "../../support/story.ts";

const world = serviceForFile();

test("three runners tune the example, and what is promoted is what was measured", { timeout: 300_000 }, async () => {
  await builtCli();
  const cwd = scratchFolder();
  const env = { HOME: cwd, LOOPGATE_URL: world.url, LOOPGATE_TOKEN: world.service.adminToken };
  const example = launch(process.execPath, [packagePath("examples/auto-research/run.js"), "--seed=7", "--budget=4"], {
    cwd,
    env,
  });
  expect(await example.exited, example.output()).toBe(0);

  const [, goal] = /Stopped on budget, in the goal (\S+)\./.exec(example.output());
  const [, error, settings] = /Best: held-out RMSE (\S+) with (.*)/.exec(example.output());
  const score = (tried) => rmse(train(tried, generate("training", 7)), generate("heldOut", 7));
  expect(Number(error)).toBe(score(JSON.parse(settings)));
  expect(Number(error)).toBeLessThan(score(START) / 2);
  expect(example.output()).toMatch(/^retired /m);

  const { todos } = await world.admin("todo.list", { goal });
  const { turns } = await world.admin("turn.list", { goal });
  const whoDid = (verb: string) => [
    ...new Set(
      turns.filter((turn) => todos.find(({ id }) => id === turn.todo).title.startsWith(verb)).map(({ agent }) => agent),
    ),
  ];
  expect(["Propose", "Run", "Evaluate"].map(whoDid)).toEqual([
    [`${goal}-proposer`],
    [`${goal}-executor`],
    [`${goal}-evaluator`],
  ]);
});
