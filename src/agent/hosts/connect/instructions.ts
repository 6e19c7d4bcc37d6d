/** The same for every host and teammate, so that it can be committed: it names no agent, goal or address. */
export const INSTRUCTIONS = `## Loopgate

Loopgate coordinates work here. Use its MCP tools or, without them, the CLI (\`turn_begin\` is \`loopgate turn begin\`).

1. Call \`turn_begin\`. If \`should_run\` is false, say why and stop: do not invent work. If you were handed a brief, its turn is open already.
2. Do the brief's todo and nothing else. Put other work in \`todo_add\`. Call \`lease_renew\` before the lease ends.
3. For a decision that is a person's, call \`gate_ask\`, then \`gate_get\` with \`wait_seconds\`. If it stays open, finish with \`continue\`: a later brief has the answer.
4. Call \`turn_finish\`: \`done\` with evidence of what you ran and saw, or \`continue\` or \`blocked\` with a handoff. Go back to 1.

After a crash or \`lease_held\`, call \`turn_begin\` with \`resume\`. After \`lease_lost\`, stop working on that todo.`;

/** OpenCode has plugins instead of hooks. This one only relays to `loopgate hook`. */
export function opencodePlugin(program: string[]): string {
  return `// Written by \`loopgate connect opencode\`; \`--undo\` removes it.
import { execFile } from "node:child_process";

const [program, ...args] = ${JSON.stringify(program)};

function hook(event, cwd, input) {
  return new Promise((resolve, reject) => {
    const done = (error, stdout) => (error ? reject(error) : resolve(stdout));
    const child = execFile(program, [...args, "hook", "opencode", event], { cwd, timeout: 30000 }, done);
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(input));
  }).then((stdout) => JSON.parse(stdout || "{}"));
}

export const Loopgate = async ({ directory }) => {
  const briefs = new Map();
  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!briefs.has(sessionID)) briefs.set(sessionID, hook("start", directory, {}).catch(() => ({})));
      const { context } = await briefs.get(sessionID);
      if (context) output.system.push(context);
    },
    "tool.execute.before": async ({ tool }, { args: call }) => {
      if (tool !== "bash") return;
      const { deny } = await hook("shell", directory, { command: call.command, cwd: call.workdir });
      if (deny) throw new Error(deny);
    },
  };
};
`;
}
