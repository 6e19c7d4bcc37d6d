/** A connection to `codex app-server`, which speaks JSON-RPC on stdio, one message a line. */
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import type { Env } from "../../../shared/environment.ts";
import { messageOf } from "../../../shared/errors.ts";
import { spawnTree } from "../../process-tree.ts";
import { followStderr, jsonIn } from "../output.ts";

/** One thing that Codex does in a turn: a message, a command, a tool call or an edit. */
export const Item = z.object({
  type: z.string(),
  id: z.string(),
  text: z.string().optional(),
  tool: z.string().optional(),
  changes: z.array(z.object({ path: z.string(), kind: z.object({ move_path: z.string().nullish() }) })).optional(),
});
export type Item = z.infer<typeof Item>;

interface Listener {
  notified(method: string, params: unknown): void;
  /** Answers a request of Codex's. A rejection goes back as an error, which Codex takes for a no. */
  asked(method: string, params: unknown): Promise<object>;
}

export interface AppServer {
  /** Rejects with Codex's own words, also if it exits first. */
  call(method: string, params: object): Promise<unknown>;
  listen(listener: Listener): void;
  /** Its exit code, and the end of what it printed on stderr. */
  exited: Promise<{ code: number | null; detail: string }>;
  close(): Promise<void>;
}

const Message = z.object({
  id: z.union([z.number(), z.string()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});

const START_MS = 90_000;

/**
 * Starts the server in the folder whose settings it is to obey, and gives it to `prepare`.
 * If that fails or takes too long, no process is left.
 */
export async function withAppServer<Prepared>(
  program: { args: readonly string[]; cwd: string; env: Env },
  prepare: (server: AppServer) => Promise<Prepared>,
): Promise<Prepared> {
  const { server, initialize } = await connect(program.args, program.cwd, program.env);
  const late = sleep(START_MS, undefined, { ref: false }).then(() => {
    throw new Error(`Codex was not ready after ${START_MS / 1000} seconds. Run \`codex doctor\` to see why.`);
  });
  try {
    return await Promise.race([initialize().then(() => prepare(server)), late]);
  } catch (error) {
    await server.close();
    throw error;
  }
}

async function connect(args: readonly string[], cwd: string, env: Env) {
  const tree = await spawnTree({ argv: ["codex", "app-server", ...args], cwd, env });
  const { stdin, stdout } = tree.child;
  const write = (message: object) => void stdin.write(`${JSON.stringify(message)}\n`);
  const waiting = new Map<unknown, { resolve(result: unknown): void; reject(error: Error): void }>();
  let listener: Listener | undefined;
  let lastId = 0;
  let gone: Error | undefined;

  const printed = followStderr(tree);
  const exited = tree.exited.then((code) => {
    const detail = stripVTControlCharacters(printed()).trim();
    gone = new Error(`Codex exited with code ${code}. ${detail}`);
    for (const { reject } of waiting.values()) reject(gone);
    return { code, detail };
  });

  createInterface({ input: stdout }).on("line", (line) => {
    const { id, method, params, result, error } = Message.safeParse(jsonIn(line)).data ?? {};
    if (method === undefined) {
      if (error) waiting.get(id)?.reject(new Error(error.message));
      else waiting.get(id)?.resolve(result);
      waiting.delete(id);
    } else if (id === undefined) listener?.notified(method, params);
    else {
      listener?.asked(method, params).then(
        (answer) => write({ id, result: answer }),
        (failure) => write({ id, error: { code: -32603, message: messageOf(failure) } }),
      );
    }
  });

  const server: AppServer = {
    call: (method, params) =>
      new Promise((resolve, reject) => {
        if (gone) return reject(gone);
        waiting.set(++lastId, { resolve, reject });
        write({ id: lastId, method, params });
      }),
    listen: (next) => void (listener = next),
    exited,
    // Asked to interrupt or to exit, Codex kills its sandboxes, which then leave their mount points behind, such as an
    // empty `.git` in /tmp. A signal lets them tidy up.
    close: tree.stop,
  };
  async function initialize() {
    // A turn's diff is sent whole after every edit, and has no limit.
    const capabilities = { experimentalApi: true, optOutNotificationMethods: ["turn/diff/updated"] };
    await server.call("initialize", { clientInfo: { name: "loopgate", version: "1" }, capabilities });
    write({ method: "initialized" });
  }
  return { server, initialize };
}

const HookList = z.object({
  data: z.array(
    z.object({
      hooks: z.array(
        z.object({
          key: z.string(),
          eventName: z.string(),
          command: z.string().optional(),
          enabled: z.boolean(),
          currentHash: z.string(),
          trustStatus: z.string(),
        }),
      ),
    }),
  ),
});

export type ListedHook = z.infer<typeof HookList>["data"][number]["hooks"][number];

/** The hooks of the server's folder, or of one thread. */
export async function listHooks(server: AppServer, threadId?: string): Promise<ListedHook[]> {
  return HookList.parse(await server.call("hooks/list", { threadId })).data.flatMap(({ hooks }) => hooks);
}

/** Codex skips any other hook without a word. */
export function willRun({ enabled, trustStatus }: ListedHook): boolean {
  return enabled && (trustStatus === "trusted" || trustStatus === "managed");
}

export function isConnectGuard({ eventName, command }: ListedHook): boolean {
  return eventName === "preToolUse" && / hook codex shell\b/.test(command ?? "");
}
