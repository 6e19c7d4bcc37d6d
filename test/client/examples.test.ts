import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { packagePath } from "../../src/shared/package-root.ts";
import { answerNextGate, launch } from "../support/cli.ts";
import { builtCli } from "../support/process.ts";
import { scratchFolder } from "../support/scratch.ts";
import { startTestService } from "../support/service.ts";

const [loopgate, cli] = await Promise.all([startTestService(), builtCli()]);
afterAll(() => loopgate.stop());

test.for([
  ["agent.ts", [process.execPath, "--import", packagePath("node_modules/tsx/dist/loader.mjs")]],
  ["agent.py", ["python3"]],
  ["agent.sh", ["sh"]],
])("examples/%s takes a turn, asks, and finishes", async ([file, [program, ...args]], { skip }) => {
  skip(Boolean(spawnSync(program, ["--version"]).error), `${program} is not installed`);
  const { goal, agent, addTodo, owner } = await loopgate.newGoal();
  const [todo, folder] = [await addTodo(), scratchFolder()];
  symlinkSync(cli, `${folder}/loopgate`);
  const settings = { LOOPGATE_URL: loopgate.url, LOOPGATE_TOKEN: (await agent()).token, LOOPGATE_GOAL: goal };
  const env = { ...settings, XDG_STATE_HOME: folder, PATH: `${folder}:${process.env.PATH}` };

  const example = launch(program, [...args, packagePath("examples", file)], { cwd: folder, env });
  await Promise.race([answerNextGate(owner), example.exited]);
  expect(await example.exited, example.output()).toBe(0);
  expect((await owner("todo.get", { todo })).todo.status).toBe("done");
});
