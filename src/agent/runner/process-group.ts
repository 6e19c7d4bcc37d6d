import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

export interface Launch {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdin: string;
  /** Stops the command and all that it started. */
  signal: AbortSignal;
  onOutput(stream: "stdout" | "stderr", text: string): void;
}

/** SIGINT comes first because it lets Claude Code report its cost; SIGTERM does not. */
const ESCALATION: [NodeJS.Signals, number][] = [
  ["SIGINT", 1500],
  ["SIGTERM", 1500],
  ["SIGKILL", 0],
];

/** Runs a command in a process group of its own, and leaves none of that group behind. Null: a signal ended it. */
export async function runInGroup({ argv, cwd, env, stdin, signal, onOutput }: Launch): Promise<number | null> {
  if (signal.aborted) return null;
  const [program = "", ...args] = argv;
  const child = spawn(program, args, { cwd, env, detached: true });
  await once(child, "spawn");
  const group = child.pid as number;
  const watchdog = startWatchdog(group);
  const closed = once(child, "close");
  for (const stream of ["stdout", "stderr"] as const)
    child[stream].setEncoding("utf8").on("data", (text: string) => onOutput(stream, text));
  // A command need not read its brief.
  child.stdin.on("error", () => {}).end(stdin);

  let stopping: Promise<void> | undefined;
  const stop = () => {
    stopping ??= stopGroup(group, ESCALATION);
  };
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  const [exitCode] = (await once(child, "exit")) as [number | null];
  signal.removeEventListener("abort", stop);

  await stopGroup(group, ESCALATION.slice(1));
  await stopping;
  watchdog.stdin?.end("done\n");
  // A daemon that left the group may hold the pipes open for ever.
  await Promise.race([closed, sleep(1000, undefined, { ref: false })]);
  child.stdout.destroy();
  child.stderr.destroy();
  return exitCode;
}

/** If the runner is killed outright, its pipe closes and this kills the group: a peer is about to get the todo. */
function startWatchdog(group: number): ChildProcess {
  const script = 'read word || kill -s KILL -- "-$1"';
  const watchdog = spawn("/bin/sh", ["-c", script, "loopgate-watchdog", String(group)], {
    detached: true,
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
  });
  watchdog.stdin.on("error", () => {});
  return watchdog;
}

async function stopGroup(group: number, steps: typeof ESCALATION): Promise<void> {
  for (const [name, graceMs] of steps) {
    if (!signalGroup(group, name)) return;
    for (const end = Date.now() + graceMs; Date.now() < end; await sleep(25)) if (!signalGroup(group, 0)) return;
  }
}

function signalGroup(group: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, name);
  } catch {
    return false;
  }
}
