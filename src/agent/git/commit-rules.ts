/** Makes commits under a repository's own rules: its hooks, its signing and its user's identity. */
import { randomUUID } from "node:crypto";
import { existsSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { textOf } from "./location.ts";
import {
  askGit,
  changedPaths,
  gitStatus,
  type Repository,
  type Result,
  RUNNER_IDENTITY,
  runGit,
  runProgram,
  tryGit,
} from "./repository.ts";

/** A worktree or one of its submodules, with the user's copy of the same repository. */
export interface Committing extends Repository {
  checkout: Repository | null;
  remarks: string[];
  signal?: AbortSignal;
}

/** A signer that takes longer than this is taken to be waiting for a person. */
export const SIGNING_LIMIT_MS = 15_000;
const MAX_SUBJECT_CHARACTERS = 72;

const knownSettings = new WeakMap<Committing, string[]>();

/** Stages and commits everything. Returns why it could not, or null. */
export async function commitAll(repository: Committing, message: string, stage: () => Promise<unknown>) {
  // The second round is for a hook that rewrites files, whether it then passes or fails.
  for (let round = 1; round <= 2; round++) {
    const merging = (await askGit(repository, ["rev-parse", "--quiet", "--verify", "MERGE_HEAD"])) !== null;
    if (!merging && (await gitStatus(repository)).length === 0) return null;
    await stage();
    if (!merging && (await changedPaths(repository, ["--cached"])).length === 0) return null;
    const before = await runGit(repository, ["write-tree"]);
    const { code, output } = await underRules(repository, ["commit", "--quiet"], message);
    if (code === 0) continue;
    if (code === null) return `The commit did not finish, most likely because of a hook:\n${output}`;
    await stage();
    if (round === 2 || before === (await runGit(repository, ["write-tree"])))
      return `The repository refused the commit. Mend what its hook reports:\n${output}`;
  }
  return null;
}

/**
 * Runs `git commit` or `git merge`. Once the hooks have accepted the content, a message does not stand in the way.
 * `undo` is called after each refused message.
 */
export async function underRules(
  repository: Committing,
  command: string[],
  message: string,
  undo?: () => Promise<unknown>,
): Promise<Result> {
  const config = knownSettings.get(repository) ?? (await settingsOf(repository));
  knownSettings.set(repository, config);
  const saying = (text: string) => [...command, "--cleanup=whitespace", "--message", text];
  let refusal = "";
  for (const text of new Set([message, conventional(message)])) {
    const { result, reachedMessage } = await withHooks(repository, saying(text), config);
    if (result.code === 0 || result.code === null || !reachedMessage) return result;
    refusal ||= result.output;
    await undo?.();
  }
  const result = await tryGit(repository, saying(message), { config: [...config, "core.hooksPath=/dev/null"] });
  if (result.code === 0)
    repository.remarks.push(
      `The repository's hook refused the message "${message.split("\n")[0]}", so the commit was made without that hook. It said: ${refusal.slice(-300)}`,
    );
  return result;
}

function conventional(message: string): string {
  const [title = "", ...body] = message.split("\n");
  const subject = [...`chore: ${title.toLowerCase()}`].slice(0, MAX_SUBJECT_CHARACTERS).join("");
  return [subject.replace(/[.\s]+$/, ""), ...body].join("\n");
}

/** Git's exit code does not say which hook refused, but its trace says which were started. */
async function withHooks(repository: Committing, args: string[], config: string[]) {
  const trace = join(tmpdir(), `loopgate-trace-${randomUUID()}`);
  try {
    const env = { GIT_TRACE2_EVENT: trace };
    const result = await tryGit(repository, args, { config, env, hooks: true, signal: repository.signal });
    // A git that was started by a hook has a slash in its session id.
    const messageHook = /^\{"event":"child_start","sid":"[^"/]*",.*"hook_name":"(prepare-)?commit-msg"/m;
    return { result, reachedMessage: result.code !== 0 && messageHook.test(textOf(trace)) };
  } finally {
    rmSync(trace, { force: true });
  }
}

async function settingsOf(repository: Committing): Promise<string[]> {
  const [hooks, author, committer, signs] = await Promise.all([
    hooksFolder(repository),
    askGit(repository, ["var", "GIT_AUTHOR_IDENT"]),
    askGit(repository, ["var", "GIT_COMMITTER_IDENT"]),
    askGit(repository, ["config", "--type=bool", "commit.gpgSign"]),
  ]);
  // Build machines often have no git identity.
  const identity =
    author && committer ? [] : [`user.name=${RUNNER_IDENTITY.name}`, `user.email=${RUNNER_IDENTITY.email}`];
  const config = [...identity, ...(hooks.borrowed ? [`core.hooksPath=${hooks.folder}`] : [])];
  if (signs !== "true") return config;

  const noScreen = { GPG_TTY: undefined, DISPLAY: undefined, WAYLAND_DISPLAY: undefined };
  const options = { config, env: noScreen, limitMs: SIGNING_LIMIT_MS, signal: repository.signal };
  const trial = await tryGit(repository, ["commit-tree", "-S", "-m", "A trial of signing", "HEAD^{tree}"], options);
  if (trial.code === 0 || repository.signal?.aborted) return config;
  repository.remarks.push(
    `Commits are unsigned, because signing failed or needed a person: ${trial.output.slice(-300)}`,
  );
  return [...config, "commit.gpgSign=false"];
}

/** Tools like husky keep their hooks in an ignored folder, which a new worktree lacks. The checkout's is then used. */
async function hooksFolder(repository: Committing): Promise<{ folder: string; borrowed: boolean }> {
  const folderIn = async (one: Repository) =>
    resolve(one.root, await runGit(one, ["rev-parse", "--git-path", "hooks"], { hooks: true }));
  const own = await folderIn(repository);
  if (existsSync(own) || !repository.checkout) return { folder: own, borrowed: false };
  return { folder: await folderIn(repository.checkout), borrowed: true };
}

/** Runs a hook that git would have run had it done the whole step. Returns the end of its output if it fails. */
export async function runHook(repository: Committing, name: string, args: string[] = []): Promise<string | null> {
  const hook = join((await hooksFolder(repository)).folder, name);
  if (!existsSync(hook) || !(statSync(hook).mode & 0o111)) return null;
  // Through a shell, because git also runs a script that has no `#!` line.
  const argv = ["/bin/sh", "-c", '"$@"', name, hook, ...args];
  const { code, output } = await runProgram(repository, argv, { signal: repository.signal });
  return code === 0 ? null : output || "It printed nothing.";
}
