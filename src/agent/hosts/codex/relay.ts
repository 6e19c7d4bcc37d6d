/** Codex's hooks are commands. Ours passes its input to the driver over a socket, and prints the driver's answer. */
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf } from "../../../shared/errors.ts";
import { shellQuote } from "../shell-words.ts";

/** `deny` blocks the tool with this message. `command` runs in place of the model's. */
export type HookAnswer = { deny?: string; command?: string };

export interface Relay {
  /** The hook's command line. */
  command: string;
  close(): void;
}

const RELAY = [
  'const socket = require("node:net").connect(process.argv[1]);',
  "process.stdin.pipe(socket);",
  'require("node:stream/consumers").json(socket).then((answer) => {',
  "process.stdout.write(answer.stdout); process.stderr.write(answer.stderr); process.exitCode = answer.code; });",
].join(" ");

/** Codex runs the tool after any failure of its hook, except for exit code 2 with a reason on stderr. */
const SCRIPT = `trap : INT TERM; "$@"; code=$?; [ $code = 0 ] && exit; [ $code = 2 ] || echo "The guard failed, so this is refused." >&2; exit 2`;

export async function startRelay(scratch: string, answer: (input: unknown) => Promise<HookAnswer>): Promise<Relay> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    void text(socket.iterator({ destroyOnReturn: false }))
      .then((input) => answer(JSON.parse(input)))
      .catch((error) => ({ deny: `Loopgate could not check this, so it is refused: ${messageOf(error)}` }))
      .then((given) => socket.end(JSON.stringify(outputFor(given))));
  });
  const path = join(scratch, "hook.sock");
  await once(server.listen(path), "listening");
  return {
    // The user's own shell reads this line, and need not be a POSIX one.
    command: ["/bin/sh", "-c", SCRIPT, "loopgate", process.execPath, "-e", RELAY, path].map(shellQuote).join(" "),
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function outputFor({ deny, command }: HookAnswer) {
  if (deny !== undefined) return { code: 2, stdout: "", stderr: deny.trim() || "This is refused." };
  const hookSpecificOutput = { hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput: { command } };
  return { code: 0, stdout: command === undefined ? "" : JSON.stringify({ hookSpecificOutput }), stderr: "" };
}
