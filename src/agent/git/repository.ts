/** Runs git on one named repository: it never searches for another, never prompts, and always ends. */
import { execFile } from "node:child_process";
import type { Env } from "../../shared/environment.ts";
import { runToEnd } from "../process-tree.ts";
import { withoutRepository } from "./git.ts";

export interface Repository {
  root: string;
  /** Null lets git find it from `root`, which is safe only where no agent works. */
  gitDir: string | null;
  env: Env;
}

export interface GitOptions {
  stdin?: string;
  env?: Env;
  /** Each is `name=value`. */
  config?: string[];
  /** Without this, the repository's hooks do not run. */
  hooks?: boolean;
  signal?: AbortSignal;
  limitMs?: number;
}

export interface Result {
  /** Null if it was stopped. */
  code: number | null;
  stdout: string;
  /** The end of what it printed on both streams. */
  output: string;
}

export const TIME_LIMIT_MS = 10 * 60_000;
const MAX_STDOUT_BYTES = 256 * 1024 * 1024;
const MAX_OUTPUT_CHARACTERS = 1500;

export const RUNNER_IDENTITY = { name: "Loopgate runner", email: "runner@loopgate.invalid" };

/**
 * Housekeeping would be killed with the command that started it, and submodules are seen to one by one.
 * With `git replace`, a diff and a check could be made to see other files than a push sends.
 */
const SETTINGS = [
  "gc.auto=0",
  "maintenance.auto=false",
  "core.fsmonitor=",
  "submodule.recurse=false",
  "core.useReplaceRefs=false",
];
const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_EDITOR: ":",
  GIT_ASKPASS: "",
  SSH_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
  GCM_INTERACTIVE: "never",
};

/** These may start hooks, filters, signers or ssh, so they get no terminal and are stopped as a tree. That costs more. */
const STARTS_PROGRAMS = new Set(
  "add checkout commit commit-tree fetch ls-remote merge merge-tree push read-tree reset restore stash submodule".split(
    " ",
  ),
);

export function tryGit(repository: Repository, args: readonly string[], options: GitOptions = {}): Promise<Result> {
  const { root, gitDir } = repository;
  const settings = [...SETTINGS, ...(options.hooks ? [] : ["core.hooksPath=/dev/null"]), ...(options.config ?? [])];
  const argv = [
    ...(gitDir ? [`--git-dir=${gitDir}`, `--work-tree=${root}`] : []),
    ...(options.hooks ? [] : ["--no-optional-locks"]),
    ...settings.flatMap((setting) => ["-c", setting]),
    ...args,
  ];
  if (STARTS_PROGRAMS.has(args[0] ?? "")) return runProgram(repository, ["git", ...argv], options);
  return new Promise((resolve, reject) => {
    const env = environmentOf(repository, options);
    const limits = { timeout: TIME_LIMIT_MS, maxBuffer: MAX_STDOUT_BYTES };
    const child = execFile("git", argv, { cwd: root, env, ...limits }, (error, stdout, stderr) => {
      const code = error ? (error.code ?? null) : 0;
      if (typeof code === "string") reject(new Error(`Cannot run git in ${root}: ${error?.message}`));
      else resolve({ code, stdout, output: stderr.slice(-MAX_OUTPUT_CHARACTERS).trim() });
    });
    child.stdin?.on("error", () => {}).end(options.stdin);
  });
}

/** Runs git or a hook until it ends, the signal fires or its time is up. No descendant outlives it. */
export async function runProgram(repository: Repository, argv: string[], options: GitOptions): Promise<Result> {
  const { signal, stdin, limitMs = TIME_LIMIT_MS } = options;
  const timeUp = new AbortController();
  const timer = setTimeout(() => timeUp.abort(), limitMs);
  let [stdout, output] = ["", ""];
  const code = await runToEnd({
    argv,
    cwd: repository.root,
    env: environmentOf(repository, options),
    stdin,
    signal: AbortSignal.any([timeUp.signal, ...(signal ? [signal] : [])]),
    onOutput(stream, text) {
      if (stream === "stdout" && stdout.length < MAX_STDOUT_BYTES) stdout += text;
      output = (output + text).slice(-MAX_OUTPUT_CHARACTERS);
    },
  }).finally(() => clearTimeout(timer));
  if (code === 0 || !(timeUp.signal.aborted || signal?.aborted)) return { code, stdout, output: output.trim() };
  const why = timeUp.signal.aborted ? `It was stopped after ${limitMs / 1000} seconds.` : "It was stopped.";
  return { code: null, stdout, output: `${output.trim()}\n${why}`.trim() };
}

function environmentOf({ env }: Repository, options: GitOptions): Env {
  return { ...withoutRepository(env), ...NO_PROMPTS, ...options.env };
}

/** What git printed, without the last line's end. Throws with git's own complaint. */
export async function runGit(repository: Repository, args: readonly string[], options?: GitOptions): Promise<string> {
  const { code, stdout, output } = await tryGit(repository, args, options);
  if (code !== 0) throw new Error(`git ${args[0]} failed in ${repository.root}: ${output}`);
  return stdout.replace(/\n$/, "");
}

/** For questions whose answer may be "none". */
export async function askGit(repository: Repository, args: readonly string[]): Promise<string | null> {
  const { code, stdout } = await tryGit(repository, args);
  return code === 0 ? stdout.replace(/\n$/, "") : null;
}

/** One item a line or, with `-z`, up to each NUL. */
export async function listGit(repository: Repository, args: readonly string[], options?: GitOptions) {
  return (await runGit(repository, args, options)).split(args.includes("-z") ? "\0" : "\n").filter(Boolean);
}

export function commitOf(repository: Repository, name: string): Promise<string | null> {
  return askGit(repository, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`]);
}

export function headOf(repository: Repository): Promise<string> {
  return runGit(repository, ["rev-parse", "--verify", "HEAD"]);
}

export async function isAncestor(repository: Repository, commit: string, of: string): Promise<boolean> {
  return commit === of || (await askGit(repository, ["merge-base", "--is-ancestor", commit, of])) !== null;
}

/** The paths that `git diff` finds with these arguments, whatever the user's settings hide. */
export function changedPaths(repository: Repository, args: string[], options?: GitOptions): Promise<string[]> {
  const plainly = ["--name-only", "-z", "--no-renames", "--ignore-submodules=dirty"];
  return listGit(repository, ["diff", ...plainly, ...args, "--"], options);
}

/** What is uncommitted. `state` is the two letters of `git status --short`. */
export async function gitStatus(repository: Repository): Promise<{ state: string; path: string }[]> {
  const everything = ["--no-renames", "--untracked-files=all", "--ignore-submodules=none"];
  const entries = await listGit(repository, ["status", "--porcelain", "-z", ...everything]);
  return entries.map((entry) => ({ state: entry.slice(0, 2), path: entry.slice(3) }));
}

export async function unmergedPaths(repository: Repository): Promise<string[]> {
  const entries = await listGit(repository, ["ls-files", "--unmerged", "-z"]);
  return [...new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
}

/** Changes these paths' entries in the index, and leaves their files alone. */
export async function updateIndex(repository: Repository, flag: string, paths: string[], env?: Env): Promise<void> {
  if (paths.length === 0) return;
  await runGit(repository, ["update-index", flag, "-z", "--stdin"], { stdin: `${paths.join("\0")}\0`, env });
}

/** A commit that is on no branch, and so is not subject to the repository's rules. */
export function privateCommit(repository: Repository, tree: string, parents: string[], message: string, env?: Env) {
  const { name, email } = RUNNER_IDENTITY;
  const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email };
  const committer = { GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
  const args = ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), "-m", message, tree];
  return runGit(repository, args, { env: { ...author, ...committer, ...env } });
}

const MAX_NAMED = 20;

/** A list for a sentence. */
export function namedList(items: readonly string[]): string {
  const more = items.length - MAX_NAMED;
  return items.slice(0, MAX_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
