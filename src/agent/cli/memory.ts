import type { Terminal } from "./command.ts";
import { type Identity, setting } from "./identity.ts";
import { projectFolder, readRecord, recordPath, writeRecord } from "./private-files.ts";

/** Where one agent stands in one folder, so that no id is copied from one command to the next. */
export interface Memory {
  goal?: string;
  todo?: string;
  turn?: string;
  fence?: number;
}

type Place = Pick<Terminal, "env" | "cwd">;

function pathOf({ env, cwd }: Place, { token }: Identity): string {
  return recordPath(env, "turns", token, projectFolder(cwd));
}

/** The turn that a runner has opened for this process, if one has. */
export function runnersTurn(env: Place["env"]): Memory | undefined {
  const [goal, todo, turn, fence] = ["GOAL", "TODO", "TURN", "FENCE"].map((name) => setting(env, `LOOPGATE_${name}`));
  return turn ? { goal, todo, turn, fence: fence ? Number(fence) : undefined } : undefined;
}

export function recall(place: Place, identity: Identity): Memory {
  return runnersTurn(place.env) ?? readRecord<Memory>(pathOf(place, identity)) ?? {};
}

/** Keeps the goal that a call used and the turn that its reply opened. The call has happened, so this never fails it. */
export function remember(terminal: Terminal, identity: Identity, goal: string, reply: Record<string, unknown>): void {
  if (setting(terminal.env, "LOOPGATE_TURN")) return;
  const known = recall(terminal, identity);
  const { turn, lease } = reply as { turn?: { id: string; todo: string } | null; lease?: { fence: number } | null };
  const opened = turn && lease ? { goal, todo: turn.todo, turn: turn.id, fence: lease.fence } : null;
  // A look at another goal must not lose a turn in this one.
  if (!opened && (known.goal === goal || known.turn)) return;
  store(terminal, identity, opened ?? { goal });
}

export function forgetTurn(terminal: Terminal, identity: Identity, goal: string): void {
  if (!setting(terminal.env, "LOOPGATE_TURN") && recall(terminal, identity).goal === goal)
    store(terminal, identity, { goal });
}

function store(terminal: Terminal, identity: Identity, memory: Memory): void {
  const path = pathOf(terminal, identity);
  try {
    writeRecord(path, memory);
  } catch {
    if (memory.turn) terminal.warn(`Cannot write ${path}, so pass --turn, or --todo and --fence, to later commands.`);
  }
}
