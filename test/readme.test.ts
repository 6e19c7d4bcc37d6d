import { execFile } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { freshDatabase } from "./support/database.ts";
import { builtCli, spawnService } from "./support/process.ts";
import { caller } from "./support/service.ts";

const blocks = [...readFileSync("README.md", "utf8").matchAll(/```sh\n(.*?)```/gs)].map(([, commands]) => commands);

test("the README's commands work as written", { timeout: 180_000 }, async () => {
  const [start, shortestPath, realAgents, ...untested] = blocks;
  expect(untested).toEqual([]);
  const flags = /^npm start -- (.*)\nnpm test\n$/.exec(start)[1].split(" ");

  const database = await freshDatabase();
  const home = database.env.LOOPGATE_DATA_DIR;
  const [bin, project, dataDir] = ["bin", "project", ".local/state/loopgate"].map((name) => join(home, name));
  for (const folder of [bin, project, dataDir]) mkdirSync(folder, { recursive: true });
  const service = await spawnService({ ...database.env, LOOPGATE_DATA_DIR: dataDir, LOOPGATE_ADMIN_TOKEN: "" }, [
    "serve",
    ...flags,
  ]);
  onTestFinished(() => service.stop().then(database.drop));

  const admin = caller(service.url, readFileSync(join(dataDir, "admin-token"), "utf8").trim(), { goal: "ship" });
  const operator = caller(service.url, (await admin("token.rotate", { person: "operator" })).token, { goal: "ship" });
  const env = { HOME: home, PATH: `${bin}:${process.env.PATH}`, LOOPGATE_URL: service.url };
  const run = (commands) => promisify(execFile)("bash", ["-euo", "pipefail", "-c", commands], { env, cwd: project });

  const asking = run(shortestPath);
  const openGates = () =>
    operator("gate.list").then(
      ({ gates }) => gates,
      () => [],
    );
  await expect.poll(openGates).toHaveLength(1);
  await operator("gate.answer", { gate: (await openGates())[0].id, option: "approve" });
  expect((await asking).stdout).toMatch(/by: 'operator'/);

  // `claude` is a stand-in here, which reads its brief and succeeds.
  const programs = { loopgate: `exec "${process.execPath}" "${await builtCli()}" "$@"`, claude: "cat > brief.md" };
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`);
    chmodSync(join(bin, name), 0o755);
  }
  writeFileSync(join(project, "package.json"), JSON.stringify({ scripts: { test: "grep -q changelog brief.md" } }));
  const working = run(realAgents);
  await Promise.race([
    working,
    expect.poll(async () => (await operator("goal.get")).goal.counts.done, { timeout: 120_000 }).toBe(1),
  ]);
  expect((await operator("todo.list")).todos).toMatchObject([{ status: "done" }]);
  await operator("goal.close");
  await working;
});

test("every link between the docs leads to a file, and to a heading in it", () => {
  const pages = [
    "README.md",
    "CONTRIBUTING.md",
    ...readdirSync("docs")
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ];
  const anchors = (page) =>
    [...readFileSync(page, "utf8").matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [
      ...readFileSync(page, "utf8")
        .replace(/```.*?```|`[^`\n]*`/gs, "x")
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ]
      .map(([link, file, anchor]) => ({
        link: `${page}: ${link}`,
        target: file ? join(dirname(page), file) : page,
        anchor,
      }))
      .filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchors(target).includes(anchor)))
      .map(({ link }) => link),
  );
  expect(broken).toEqual([]);
});
