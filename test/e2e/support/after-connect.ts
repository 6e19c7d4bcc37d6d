/** Runs a real host by itself, in a checkout where `loopgate connect` has been run. */
import { expect, onTestFinished } from "vitest";
import { hostNamed } from "../../../src/agent/hosts/index.ts";
import { launch } from "../../support/cli.ts";
import { builtCli } from "../../support/process.ts";
import { git } from "../../support/scratch.ts";
import { startTestService } from "../../support/service.ts";
import { type OfflineHost, offline } from "./hosts.ts";
import { checkoutAndWorktree } from "./launch.ts";

/** The model adds a todo, and then tries a push that needs a person. */
export async function afterConnect(host: OfflineHost, [program, ...args]: string[]) {
  const [loopgate, cli] = await Promise.all([startTestService(), builtCli()]);
  onTestFinished(() => loopgate.stop());
  const { owner } = await loopgate.newGoal({ authority: ["git push"] });
  const { checkout: cwd, origin } = checkoutAndWorktree();
  const { model, env } = await offline(host, [
    { tool: "todo_add", input: { title: "Found by the agent" } },
    { run: "git push origin main" },
  ]);
  const operator = { ...env, LOOPGATE_URL: loopgate.url, LOOPGATE_TOKEN: owner.token };
  expect(await launch(process.execPath, [cli, "connect", host.name], { cwd, env: operator }).exited).toBe(0);
  const { headless } = hostNamed(host.name, "headless");
  expect(await headless.whyUnguarded(cwd, args, env)).toBeNull();

  const run = launch(program, args, { cwd, env: { ...env, LOOPGATE_URL: loopgate.url } });
  expect(await run.exited, run.output()).toBe(0);
  const read = headless.reader();
  const lines = run.output().match(/^\{.*/gm) ?? [];
  return {
    todos: (await owner("todo.list")).todos.map(({ title }) => title),
    pushed: git(origin, "branch"),
    toldAboutPush: model.requests[2].latest,
    events: lines.flatMap((line) => read(JSON.parse(line)) ?? []),
    calls: model.requests.length,
  };
}
