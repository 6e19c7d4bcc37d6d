/** Starts a program so that it, and all that it starts, can be stopped together. */

import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Env } from "../shared/environment.ts";

export interface Program {
  argv: readonly string[];
  cwd: string;
  env: Env;
}

export interface ProcessTree {
  child: ChildProcessWithoutNullStreams;
  /** The exit code, or null after a signal. By then no descendant is left, and the output has been read. */
  exited: Promise<number | null>;
  /** Interrupts the program, then kills whatever is left. */
  stop(): Promise<void>;
}

/** Hosts start their tools in sessions of their own, which no signal to a group reaches. They inherit this variable. */
const MARK = "LOOPGATE_PROCESS_TREE";

type Steps = readonly (readonly [NodeJS.Signals, graceMs: number])[];

/** SIGINT comes first because it lets Claude Code report its cost; SIGTERM does not. */
const ESCALATION: Steps = [
  ["SIGINT", 1500],
  ["SIGTERM", 1500],
  ["SIGKILL", 1500],
];

/** Rejects if the program cannot be started. */
export async function spawnTree({ argv: [program = "", ...args], cwd, env }: Program): Promise<ProcessTree> {
  const mark = randomUUID();
  const child = spawn(program, args, { cwd, env: { ...env, [MARK]: mark }, detached: true });
  await once(child, "spawn");
  const leader = child.pid as number;
  const watchdog = startWatchdog(leader, mark);
  const closed = once(child, "close");
  // A program need not read its input.
  child.stdin.on("error", () => {});

  let stopping: Promise<void> | undefined;
  const exited = once(child, "exit").then(async ([code]) => {
    await (stopping ??= stopTree(leader, mark, ESCALATION.slice(1)));
    watchdog.stdin.end("done\n");
    // A daemon that could not be found may hold the pipes open for ever.
    await Promise.race([closed, sleep(1000, undefined, { ref: false })]);
    child.stdout.destroy();
    child.stderr.destroy();
    return code as number | null;
  });
  return {
    child,
    exited,
    async stop() {
      stopping ??= stopTree(leader, mark, ESCALATION);
      await exited;
    },
  };
}

export interface ProgramRun extends Program {
  stdin?: string;
  signal: AbortSignal;
  onOutput(stream: "stdout" | "stderr", text: string): void;
}

/** Runs a program until it exits or the signal stops it. Null means that a signal ended it. */
export async function runToEnd({ stdin = "", signal, onOutput, ...program }: ProgramRun): Promise<number | null> {
  if (signal.aborted) return null;
  const tree = await spawnTree(program);
  for (const stream of ["stdout", "stderr"] as const)
    tree.child[stream].setEncoding("utf8").on("data", (text: string) => onOutput(stream, text));
  tree.child.stdin.end(stdin);
  const stop = () => void tree.stop();
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  return tree.exited.finally(() => signal.removeEventListener("abort", stop));
}

/** If this process is killed outright, the pipe closes and the tree is killed too: a peer is about to get the todo. */
function startWatchdog(leader: number, mark: string) {
  const killer = [process.execPath, fileURLToPath(new URL("./watchdog.js", import.meta.url)), String(leader), mark];
  const watchdog = spawn("/bin/sh", ["-c", 'read word || exec "$@"', "loopgate-watchdog", ...killer], {
    detached: true,
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
  });
  watchdog.stdin.on("error", () => {});
  return watchdog;
}

/** Sends each signal to every member of the tree, also to those that appear meanwhile, until none is left. */
export async function stopTree(leader: number, mark: string, steps: Steps): Promise<void> {
  // Remembered, because a process whose parent has died can no longer be traced to it.
  let members = new Set<number>();
  for (const [name, graceMs] of steps) {
    const signalled = new Set<number>();
    for (const end = Date.now() + graceMs; Date.now() < end; await sleep(50)) {
      members = membersOf(leader, mark, members);
      if (members.size === 0) return;
      for (const pid of members) if (!signalled.has(pid)) send(pid, name);
      for (const pid of members) signalled.add(pid);
    }
  }
}

function membersOf(leader: number, mark: string, known: ReadonlySet<number>): Set<number> {
  const alive = listProcesses().filter(({ state }) => !state.startsWith("Z"));
  const members = new Set(
    alive
      .filter(({ pid, group, environment }) => group === leader || known.has(pid) || environment.includes(mark))
      .map(({ pid }) => pid),
  );
  // A set visits what is added to it during the loop, so this reaches every generation.
  for (const member of members) for (const { pid, parent } of alive) if (parent === member) members.add(pid);
  members.delete(process.pid);
  return members;
}

function listProcesses() {
  const row = (pid: string, [state = "", parent, group]: string[], environment: string) => {
    return { pid: Number(pid), state, parent: Number(parent), group: Number(group), environment };
  };
  if (!existsSync("/proc/self/stat")) {
    const table = execFileSync("/bin/ps", ["-axEww", "-o", "pid=,stat=,ppid=,pgid=,command="], { maxBuffer: 2 ** 28 });
    return [...table.toString().matchAll(/^ *(\d+) +(.*)/gm)].map(([, pid = "", rest = ""]) =>
      row(pid, rest.split(/ +/, 3), rest),
    );
  }
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      const stat = readProc(pid, "stat");
      return stat ? row(pid, stat.slice(stat.lastIndexOf(")") + 2).split(" ", 3), readProc(pid, "environ")) : [];
    });
}

/** Empty for a process that has just gone, or that is another user's. */
function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

function send(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has gone already.
  }
}
