import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import { launch } from "../../support/cli.ts";
import { builtCli } from "../../support/process.ts";
import { git, scratchFolder, scratchRepository, writeFiles } from "../../support/scratch.ts";

const cli = await builtCli();

/** Passes unless both of two files exist. It notes each commit that it is run on. */
export const CHECK = 'tests=git rev-parse HEAD >> "$OUT/checked"; echo checking; ! (test -f left && test -f right)';

/** A bare `origin` for acme/app, and as many clones of it as a test asks for. */
function repositories(files = { "README.md": "app\n" }) {
  const origin = join(scratchFolder(), "acme", "app.git");
  mkdirSync(origin, { recursive: true });
  git(scratchRepository(files), "clone", "--quiet", "--bare", ".", origin);
  git(origin, "config", "core.logAllRefUpdates", "always");
  git(origin, "config", "receive.denyNonFastForwards", "true");

  function clone({ mayPush = true } = {}) {
    const folder = scratchFolder();
    git(folder, "clone", "--quiet", origin, ".");
    if (!mayPush) git(folder, "remote", "set-url", "--push", "origin", "/dev/null/cannot-push");
    return folder;
  }

  /** A colleague pushes to main. */
  function colleagueWrites(written) {
    const folder = clone();
    commitFiles(folder, written);
    git(folder, "push", "--quiet");
  }

  /** Each commit that origin's main was moved to, oldest first. */
  const moves = () => git(origin, "log", "--walk-reflogs", "--format=%H", "main").split("\n").filter(Boolean).reverse();
  return { origin, clone, colleagueWrites, moves };
}

export function commitFiles(folder, written) {
  writeFiles(folder, written);
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--message", "By hand");
  return git(folder, "rev-parse", "HEAD");
}

export const filesAt = (folder, commit = "main") => git(folder, "ls-tree", "-r", "--name-only", commit).split("\n");

/** The worktrees, branches and other refs that Loopgate has in a clone. */
export function leftoversIn(folder) {
  const refs = git(folder, "for-each-ref", "--format=%(refname)", "refs/heads/loopgate", "refs/loopgate");
  return [...git(folder, "worktree", "list").split("\n").slice(1), ...refs.split("\n")].filter(Boolean);
}

/** A goal, a repository, a clone in which an agent works and cannot push, and another in which a lander runs. */
export async function landingStory(loopgate, files?, ownerFields = {}) {
  const made = await loopgate.newGoal({}, ownerFields);
  const { owner } = made;
  const [repos, out, worker, landerAgent] = [
    repositories(files),
    scratchFolder(),
    await made.agent(),
    await made.agent(),
  ];
  const [agentClone, landerClone] = [repos.clone({ mayPush: false }), repos.clone()];

  function start(args, { cwd, agent = worker, env = {} }) {
    const settings = { HOME: out, OUT: out, LOOPGATE_URL: loopgate.url, LOOPGATE_TOKEN: agent.token, ...env };
    return launch(process.execPath, [cli, ...args], { cwd, env: settings });
  }

  async function ended(running, code = 0) {
    expect(await running.exited, running.output()).toBe(code);
    return running.output();
  }

  const read = async (id) => (await owner("todo.get", { todo: id })).todo;

  /** One turn, whose agent is a shell script. */
  function turn(script, { cwd = agentClone, flags = ["--check", CHECK], ...more } = {}) {
    const prelude = `loopgate() { "${process.execPath}" "${cli}" "$@"; }\ncat > "$OUT/prompt"\n`;
    return ended(
      start(["run", "--worktree", "--once", ...flags, "--", "sh", "-ec", prelude + script], { cwd, ...more }),
    );
  }

  async function handIn(script, fields = {}, options?) {
    const id = await made.addTodo({ check: "tests", review: "person", ...fields });
    await turn(script, options);
    return id;
  }

  const openGates = async (todo) =>
    (await owner("gate.list", { status: "open" })).gates.filter((gate) => gate.todo === todo);

  async function answer(todo, effect = "approve", comment?) {
    const [gate] = await openGates(todo);
    await owner("gate.answer", {
      gate: gate.id,
      option: gate.options.find((one) => one.effect === effect).id,
      comment,
    });
    return todo;
  }

  const startLander = (flags, { cwd = landerClone, check = CHECK, ...more } = {}) =>
    start(["land", "--check", check, ...flags], { cwd, agent: landerAgent, ...more });

  async function fileOf(todo, name) {
    const { attachments } = await owner("todo.get", { todo });
    const { id } = attachments.findLast((one) => one.name === name);
    return text(await createClient({ url: loopgate.url, token: owner.token }).download(id));
  }

  const worktreesHome = join(out, ".local/share/loopgate/worktrees");
  return {
    ...made,
    ...repos,
    out,
    worker,
    agentClone,
    landerClone,
    start,
    ended,
    read,
    turn,
    handIn,
    answer,
    openGates,
    fileOf,
    startLander,
    accepted: async (script, fields?, options?) => answer(await handIn(script, fields, options)),
    land: (flags = ["--push"], options?) => ended(startLander(["--until-idle", ...flags], options)),
    note: (name) => (existsSync(join(out, name)) ? readFileSync(join(out, name), "utf8").trim() : ""),
    worktreeFolders: () => (existsSync(worktreesHome) ? readdirSync(worktreesHome) : []),
  };
}
