import { usageError } from "./exit.ts";

const COMMANDS: Record<string, string[]> = {
  "refresh-state": ["state", "refresh"],
  "review-packet": ["packet", "get"],
  "should-run": ["quota", "should-run"],
  "todo complete": ["todo", "update", "--status", "done"],
  "todo supersede": ["todo", "cancel"],
};

/** The flags that replace a LoopX flag, given its value; null for one that has no counterpart. */
type Rewrite = (value: string) => string[] | null;
const dropped: Rewrite = () => null;
const renamed = (flag: string) => (value: string) => [flag, value];
const STATUSES: Record<string, string[]> = { open: [], deferred: ["--status", "blocked"] };
const newTodo: Rewrite = (value) => {
  const [, priority, title = value] = /^\s*\[P([0-4])\]\s*(.+)$/is.exec(value) ?? [];
  return ["--title", title, ...(priority ? ["--priority", `P${Math.min(3, Number(priority))}`] : [])];
};

const FLAGS: Record<string, Record<string, Rewrite>> = {
  "quota should-run": { "--available-capability": dropped, "--runtime-profile": dropped },
  "quota spend-slot": {
    "--todo-id": () => [],
    "--source": () => [],
    "--slots": (value) => (value === "1" ? [] : refuse("--slots must be 1: one turn is one slot.")),
  },
  "state refresh": {
    "--classification": dropped,
    "--recommended-action": dropped,
    "--next-action": dropped,
    "--delivery-outcome": dropped,
  },
  "todo add": {
    "--text": newTodo,
    "--role": (value) => (value === "agent" ? [] : refuse("A todo for a person is a gate: use `loopgate gate ask`.")),
  },
  "todo cancel": { "--reason": dropped },
  "todo claim": { "--claimed-by": renamed("--agent-id") },
  "todo update": {
    "--status": (value) => STATUSES[value.toLowerCase()] ?? ["--status", value],
    "--note": renamed("--handoff.summary"),
    "--reason": renamed("--handoff.summary"),
    "--decision-outcome": () => refuse("Only a person answers a gate: use `loopgate gate answer`."),
  },
};

/** Rewrites the command and flag names that LoopX users know. Any other command line passes through. */
export function translateLoopx(typed: string[], warn: (line: string) => void): string[] {
  const { leading, rest } = splitLeading(typed);
  const length = Object.hasOwn(COMMANDS, rest.slice(0, 2).join(" ")) ? 2 : 1;
  const name = rest.slice(0, length).join(" ");
  const argv = Object.hasOwn(COMMANDS, name) ? [...(COMMANDS[name] ?? []), ...rest.slice(length)] : rest;
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const queue = [...argv.slice(0, end), ...leading];
  const rewrites = FLAGS[argv.slice(0, 2).join(" ")];
  const result: string[] = [];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    const [, flag = "", inline] = /^(--[\w.-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const rewrite = rewrites && (flag === "--format" ? format : rewrites[flag]);
    if (rewrites && flag === "--execute") continue;
    const replacement = rewrite ? rewrite(inline ?? queue.shift() ?? refuse(`${flag} needs a value.`)) : [word];
    if (!replacement) warn(`loopgate: ${flag} has no counterpart in Loopgate and is not stored.`);
    result.push(...(replacement ?? []));
  }
  return [...result, ...argv.slice(end)];
}

function format(value: string): string[] {
  return value === "json" ? ["--json"] : [];
}

/** LoopX takes `--format` before the command's name, and people put `--json` there too. */
function splitLeading(argv: string[]): { leading: string[]; rest: string[] } {
  const [first = "", second = ""] = argv;
  const [flags, length] =
    first === "--json"
      ? [[first], 1]
      : first === "--format"
        ? [format(second), 2]
        : first.startsWith("--format=")
          ? [format(first.slice(9)), 1]
          : [[], 0];
  return { leading: flags, rest: argv.slice(length) };
}

function refuse(message: string): never {
  throw usageError(message);
}
