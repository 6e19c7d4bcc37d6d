import { usageError } from "./command.ts";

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
  "packet get": {},
  "todo list": {},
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

/** In the commands above, every other flag takes a value, which may itself look like a flag. */
const SWITCHES = new Set(["--json", "--admin", "--help", "--resume", "--untrusted"]);

/** Rewrites the command and flag names that LoopX users know. Any other command line passes through. */
export function translateLoopx(typed: string[], warn: (line: string) => void): string[] {
  const { leading, rest } = splitLeading(typed);
  const length = Object.hasOwn(COMMANDS, rest.slice(0, 2).join(" ")) ? 2 : 1;
  const name = rest.slice(0, length).join(" ");
  const queue = Object.hasOwn(COMMANDS, name) ? [...(COMMANDS[name] ?? []), ...rest.slice(length)] : rest;
  const rewrites = FLAGS[queue.slice(0, 2).join(" ")];
  const result: string[] = [];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (word === "--") return [...result, ...leading, word, ...queue];
    const [, flag = "", inline] = /^(--[\w.-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const rewrite = rewrites && (flag === "--format" ? format : rewrites[flag]);
    if (rewrite) {
      const replacement = rewrite(inline ?? queue.shift() ?? refuse(`${flag} needs a value.`));
      if (!replacement) warn(`loopgate: ${flag} has no counterpart in Loopgate and is not stored.`);
      result.push(...(replacement ?? []));
    } else if (!rewrites || flag !== "--execute") {
      const takesValue = rewrites && flag && inline === undefined && !SWITCHES.has(flag);
      result.push(word, ...queue.splice(0, takesValue ? 1 : 0));
    }
  }
  return [...result, ...leading];
}

function format(value: string): string[] {
  return value === "json" ? ["--json"] : [];
}

/** LoopX takes `--format` before the command's name, and people put `--json` there too. */
function splitLeading(argv: string[]): { leading: string[]; rest: string[] } {
  const [first = "", second = ""] = argv;
  if (first === "--json") return { leading: [first], rest: argv.slice(1) };
  if (first === "--format") return { leading: format(second), rest: argv.slice(2) };
  if (first.startsWith("--format=")) return { leading: format(first.slice("--format=".length)), rest: argv.slice(1) };
  return { leading: [], rest: [...argv] };
}

function refuse(message: string): never {
  throw usageError(message);
}
