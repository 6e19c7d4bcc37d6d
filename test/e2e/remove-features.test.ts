/** Takes features out of a copy of the source, as a contributor would, and shows that the rest still works. */
import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/shared/package-root.ts";
import { SECRET, sender, sha } from "../features/github/sender.ts";
import { caller, post } from "../support/http.ts";
import { spawnService } from "../support/process.ts";
import { scratchFolder } from "../support/scratch.ts";

const FEATURES = readdirSync(packagePath("src", "features"));

/** A feature's hand-written CLI commands. The build leaves them out by itself, but their types name its operations. */
const CLI_FILES = {
  kanban: ["cli/commands/board.ts"],
  landing: ["cli/commands/land.ts", "lander"],
  lanes: ["cli/commands/lane.ts"],
  loopx: ["cli/commands/loopx.ts", "loopx"],
  trajectory: ["cli/commands/trajectory.ts"],
};

/** A copy of the source without these features' folders, their lines in the list and their tables. */
function copyWithout(features) {
  const root = scratchFolder();
  const configs = readdirSync(packagePath()).filter((name) => name.endsWith(".json"));
  for (const name of ["src", "jobs", "lanes", "prisma", "scripts", ...configs]) {
    cpSync(packagePath(name), join(root, name), { recursive: true });
  }
  symlinkSync(packagePath("node_modules"), join(root, "node_modules"), "junction");
  const registry = join(root, "src/server/registry.ts");
  for (const feature of features) {
    rmSync(join(root, "src/features", feature), { recursive: true });
    rmSync(join(root, "prisma", `${feature}.prisma`), { force: true });
    const itsLines = new RegExp(`^(import .*/features/${feature}/.*|  ${feature},)\\r?\\n`, "gm");
    writeFileSync(registry, readFileSync(registry, "utf8").replace(itsLines, ""));
  }
  return root;
}

/** Resolves to nothing if the program succeeds, and otherwise to what it printed. */
function complaintsOf(cwd, ...args) {
  return new Promise((resolve) => {
    execFile(process.execPath, args, { cwd }, (error, stdout) => resolve(error ? `${error.message}\n${stdout}` : ""));
  });
}

/** Builds and starts such a copy, with one goal and one agent. */
async function serviceWithout(features) {
  const root = copyWithout(features);
  expect(await complaintsOf(root, "--import", "tsx", "scripts/build.ts")).toBe("");
  const settings = { LOOPGATE_DATA_DIR: scratchFolder(), GITHUB_WEBHOOK_SECRET: SECRET };
  const { url, adminToken, stop } = await spawnService(settings, ["serve"], join(root, "dist/loopgate.js"));
  onTestFinished(() => stop());
  const inGoal = (token) => (operation, body) => caller(url, token)(operation, { goal: "ship", ...body });
  const admin = caller(url, adminToken);
  const person = await admin("person.add", { id: "ada", name: "Ada" });
  const owner = inGoal(person.token);
  await caller(url, person.token)("goal.create", { id: "ship", objective: "Ship it" });
  const { token } = await caller(url, person.token)("agent.register", { id: "coder", goals: ["ship"] });
  const { commands } = JSON.parse(readFileSync(join(root, "dist/cli-manifest.json"), "utf8"));
  return { url, adminToken, owner, agent: inGoal(token), commands: commands.map(({ name }) => name) };
}

test.each(FEATURES)("without %s, the service and the CLI still type-check", async (feature) => {
  const root = copyWithout([feature]);
  for (const file of CLI_FILES[feature] ?? []) rmSync(join(root, "src/agent", file), { recursive: true });
  const run = join(root, "src/agent/cli/commands/run.ts");
  if (feature === "landing") writeFileSync(run, readFileSync(run, "utf8").replace(/^.*\/lander\/.*\n/m, ""));
  expect(await complaintsOf(root, "node_modules/typescript/bin/tsc", "--project", "tsconfig.json")).toBe("");
});

test("with no feature at all, the service builds and runs a turn, and the features' commands are gone", async () => {
  const { url, adminToken, owner, agent, commands } = await serviceWithout(FEATURES);
  await owner("todo.add", { title: "Write it" });
  const { turn, brief } = await agent("turn.begin");
  await agent("turn.finish", { turn: turn.id, outcome: "done", evidence: [{ kind: "test", summary: "It passes" }] });
  expect((await owner("todo.get", { todo: brief.todo.id })).todo.status).toBe("done");

  expect(await post(url, adminToken, "lane.list", {})).toMatchObject({ status: 404 });
  expect(commands).toContain("serve");
  expect(commands.filter((name) => /lane|board|loopx|trajectory/.test(name))).toEqual([]);
});

test("without lanes, GitHub still moves refs and wakes monitors, and lessons still reach a brief", async () => {
  const { url, owner, agent } = await serviceWithout(["lanes"]);
  const github = sender(url, "acme/app");
  await owner("github.connect", { repository: "acme/app" });
  await github.label("loopgate");
  const { events } = await owner("event.list", { type: "github.refused" });
  expect(events).toMatchObject([{ data: { reason: expect.stringContaining("no lanes") } }]);

  await owner("lesson.enable", { agents: ["coder"] });
  const { gate } = await agent("gate.ask", { question: "Go?" });
  await owner("gate.answer", { gate: gate.id, option: "approve", comment: "Add a rollback" });
  await owner("lesson.accept", { lesson: (await owner("lesson.list")).lessons[0].id });
  const { todo } = await owner("todo.add", { title: "Watch the checks", every_seconds: 3600 });
  const { turn, brief } = await agent("turn.begin");
  expect(brief.lessons).toMatchObject([{ text: "Add a rollback" }]);

  const evidence = [{ kind: "pushed", summary: "Pushed", ref: "acme/app#fix", revision: sha("a") }];
  await agent("turn.finish", { turn: turn.id, outcome: "continue", evidence });
  await github.check(sha("a"), "failure");
  expect((await owner("todo.get", { todo: todo.id })).evidence).toContainEqual(
    expect.objectContaining({ kind: "github:check:tests", passed: false }),
  );
  await github.push(sha("a"), sha("b"));
  const moves = await owner("event.list", { type: "ref.moved" });
  expect(moves.events.map(({ data }) => data.revision)).toContain(sha("b"));
});
