import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { commitWork } from "../../../src/agent/git/commit.ts";
import { enterWorktree } from "../../../src/agent/git/worktree.ts";
import { git, scratchFolder, scratchRepository, writeFiles } from "../../support/scratch.ts";

const AGENT = { GIT_AUTHOR_NAME: "agent", GIT_AUTHOR_EMAIL: "agent@example.com" };
const COMMITTER = { GIT_COMMITTER_NAME: "agent", GIT_COMMITTER_EMAIL: "agent@example.com" };

/** A checkout and a home of its own, with no git identity. `save <file> <text>` in a script commits that file. */
export function project(files = { "README.md": "app\n" }) {
  const [checkout, home] = [scratchRepository(files), scratchFolder()];
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
  const enter = (id = "one", { depends_on = [], ...more } = {}) =>
    enterWorktree({ folder: checkout, env, goal: "ship", todo: { id, depends_on }, ...more });

  function sh(where, script) {
    const save = 'save() { echo "$2" > "$1"; git add -- "$1"; git commit -qm "Write $1"; }';
    const options = { cwd: where.root ?? where, env: { ...env, ...AGENT, ...COMMITTER, GIT_EDITOR: ":" } };
    return execFileSync("sh", ["-ec", `${save}\n${script}`], { ...options, encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** A todo that wrote these files and is done. */
  async function finished(id, written, options?) {
    const worktree = await enter(id, options);
    writeFiles(worktree.root, written);
    await done(worktree);
    return worktree;
  }

  function hook(name, script, folder = ".git/hooks") {
    const path = join(checkout, folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  return { checkout, home, env, enter, sh, finished, hook };
}

export const claim = (worktree, message = "Do the work") => commitWork(worktree, message, new AbortController().signal);

/** Claims done, and expects it to hold: a clean tree on the todo's branch. Returns the remarks as one text. */
export async function done(worktree, message?) {
  const { problem, remarks } = await claim(worktree, message);
  expect(problem).toBeNull();
  expect(git(worktree.root, "status", "--porcelain", "--branch")).toBe(`## ${worktree.branch}`);
  return remarks.join("\n");
}

/** The files in a commit, by default the last on the todo's branch, without the ends of their last lines. */
export function committed({ checkout, branch }, commit = branch) {
  const paths = git(checkout.root, "ls-tree", "-r", "-z", "--name-only", commit).split("\0").filter(Boolean);
  return Object.fromEntries(paths.map((path) => [path, git(checkout.root, "show", `${commit}:${path}`)]));
}

export const read = (folder, path) =>
  existsSync(join(folder, path)) ? readFileSync(join(folder, path), "utf8") : null;

export const keptRefIn = (text) => /refs\/loopgate\/[\w/-]+/.exec(text)?.[0];
