import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { answerNextGate, launch } from "../support/cli.ts";
import { freshDatabase } from "../support/database.ts";
import { builtCli, spawnService } from "../support/process.ts";
import { git, scratchFolder, scratchRepository } from "../support/scratch.ts";
import { caller } from "../support/service.ts";
import { claudeCode } from "./support/claude-code.ts";
import { offline } from "./support/hosts.ts";
import { DONE, MENDED, PROJECT, soon } from "./support/project.ts";

const blocks = [...readFileSync("README.md", "utf8").matchAll(/```sh\n(.*?)```/gs)].map(([, commands]) => commands);

test("the README's commands work as written, with the real Claude Code", async () => {
  const [start, shortestPath, realAgents, ...untested] = blocks;
  expect(untested).toEqual([]);
  const flags = /^npm start -- (.*)\nnpm test\n$/.exec(start)[1].split(" ");

  const { env, home } = await offline(claudeCode, [{ write: "sum.js", content: MENDED }, { run: "npm test" }, DONE]);
  const [database, bin, project] = [await freshDatabase(), scratchFolder(), scratchRepository(PROJECT)];
  const dataDir = join(home, ".local/state/loopgate");
  mkdirSync(dataDir, { recursive: true });
  const settings = { ...database.env, LOOPGATE_DATA_DIR: dataDir, LOOPGATE_ADMIN_TOKEN: "" };
  const service = await spawnService(settings, ["serve", ...flags]);
  onTestFinished(() => service.stop().then(database.drop));
  writeFileSync(join(bin, "loopgate"), `#!/bin/sh\nexec "${process.execPath}" "${await builtCli()}" "$@"\n`, {
    mode: 0o755,
  });

  const admin = caller(service.url, readFileSync(join(dataDir, "admin-token"), "utf8").trim(), { goal: "ship" });
  const operator = caller(service.url, (await admin("token.rotate", { person: "operator" })).token, { goal: "ship" });
  const shell = launch("bash", ["-euo", "pipefail", "-c", shortestPath + realAgents], {
    cwd: project,
    env: { ...env, PATH: `${bin}:${env.PATH}`, LOOPGATE_URL: service.url },
  });

  await soon(async () => (await operator("gate.list")).gates).toHaveLength(1);
  await operator("gate.answer", { gate: (await operator("gate.list")).gates[0].id, option: "approve" });
  await soon(shell.output).toMatch(/operator chose approve/);

  await Promise.race([shell.exited, soon(async () => (await operator("goal.get")).goal.counts.done).toBe(1)]);
  const [{ id, status }] = (await operator("todo.list")).todos;
  expect(status, shell.output()).toBe("done");
  expect(git(project, "show", `loopgate/ship/${id}:sum.js`)).toBe(MENDED.trim());
  await answerNextGate(operator);
  await soon(() => readFileSync(join(project, "sum.js"), "utf8")).toBe(MENDED);
  await operator("goal.close");
  expect(await shell.exited).toBe(0);
});
