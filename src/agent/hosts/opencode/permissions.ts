/** Decides OpenCode's tool calls. It allows nearly everything by default, which is not the user's permission. */
import { homedir } from "node:os";
import { relative, resolve } from "node:path";
import { z } from "zod";
import type { Launch, PermissionAnswer, PermissionRequest, ShellRequest } from "../host.ts";
import { YES } from "../launch.ts";
import { denialOf } from "./parts.ts";
import type { Notice } from "./plugin.ts";
import { workingFolders } from "./settings.ts";

type UserRules = Pick<Extract<Notice, { type: "ready" }>, "shared" | "byAgent">;
type ToolCall = Extract<Notice, { type: "tool" }>;
/** `verdict` is set once the runner has been asked, so that it is asked only once. */
type OpenCall = ToolCall & {
  verdict?: Promise<PermissionAnswer>;
  permitted?: boolean;
  reachesOutside?: boolean;
  running?: boolean;
};

export const Prompt = z.object({
  id: z.string(),
  sessionID: z.string(),
  permission: z.string(),
  patterns: z.array(z.string()),
  metadata: z.record(z.string(), z.unknown()),
  tool: z.object({ callID: z.string() }).optional(),
});
export type Prompt = z.infer<typeof Prompt>;

const ShellInput = z.object({ command: z.string(), workdir: z.string().nullish(), description: z.string().nullish() });

const READING_TOOLS = ["read", "glob", "grep", "list", "lsp"];
const EDITING_TOOLS = ["write", "edit", "apply_patch"];
/** OpenCode prompts by itself when one of these reaches outside the worktree, and each call that they make is seen. */
const HARMLESS_TOOLS = [...READING_TOOLS, "task", "todowrite", "skill", "invalid", "execute"];
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$/gm;

/** As in OpenCode: `*` is any text, `?` is one character, and `git *` also matches `git`. */
function matches(value: string, pattern: string): boolean {
  const source = pattern
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll("?", ".");
  return new RegExp(`^${source.replace(/ \.\*$/, "( .*)?")}$`, "s").test(value);
}

/** What the user's own rules say of all these subjects together. For each, the last rule that matches wins. */
export function ruling(rules: UserRules, agent: string, permission: string, subjects: string[], home: string) {
  const applicable = [rules.shared, rules.byAgent[agent] ?? {}]
    .flatMap((set) => Object.entries(set))
    .filter(([name]) => matches(permission, name))
    .flatMap(([, rule]) => Object.entries(typeof rule === "string" ? { "*": rule } : rule));
  const expanded = (pattern: string) => pattern.replace(/^(~|\$HOME)/, () => home);
  const actions = subjects.map(
    (subject) => applicable.findLast(([pattern]) => matches(subject, expanded(pattern)))?.[1],
  );
  if (actions.includes("deny")) return "deny";
  return actions.length > 0 && actions.every((action) => action === "allow") ? "allow" : "ask";
}

export function permissionBroker(launch: Launch) {
  const calls = new Map<string, OpenCall>();
  const [top = launch.cwd] = workingFolders(launch);
  let rules: UserRules = { shared: {}, byAgent: {} };

  function shellRequest({ input }: ToolCall): ShellRequest {
    const { command, workdir, description } = ShellInput.parse(input);
    return {
      kind: "shell",
      command,
      cwd: resolve(launch.cwd, workdir ?? ""),
      ...(description && { reason: description }),
    };
  }

  function pathsOf({ input }: ToolCall): string[] {
    const patched = [...String(input.patchText).matchAll(PATCHED_FILE)].map(([, path = ""]) => path.trim());
    const named = [input.filePath ?? input.path].filter((path) => typeof path === "string");
    return [...patched, ...named].map((path) => resolve(launch.cwd, path));
  }

  function requestOf(call: ToolCall): PermissionRequest {
    if (call.tool === "bash") return shellRequest(call);
    const paths = pathsOf(call);
    if (paths.length > 0 && READING_TOOLS.includes(call.tool)) return { kind: "read", paths };
    if (paths.length > 0 && EDITING_TOOLS.includes(call.tool)) return { kind: "edit", paths };
    return { kind: "tool", name: call.tool, input: call.input };
  }

  const ask = (call: OpenCall) => (call.verdict ??= launch.ask(requestOf(call)));

  async function byRules(call: OpenCall, permission: string, subjects: string[]): Promise<PermissionAnswer> {
    const action = ruling(rules, call.agent, permission, subjects, launch.env.HOME ?? homedir());
    if (action === "ask" || (action === "allow" && call.reachesOutside)) return ask(call);
    call.permitted = action === "allow";
    if (call.permitted) return YES;
    launch.emit(denialOf(call.tool, call.input, launch.cwd));
    return { allow: false, message: "The user's OpenCode settings deny this." };
  }

  return {
    obey: (given: UserRules) => void (rules = given),
    /** Whether some tool call is open, and none of them is a running command. */
    isOnlyWaiting: () => calls.size > 0 && ![...calls.values()].some((call) => call.running),
    forget: (id: string) => void calls.delete(id),

    async beforeTool(notice: ToolCall): Promise<PermissionAnswer> {
      const call: OpenCall = { ...notice };
      const { tool, input } = call;
      calls.set(call.id, call);
      if (tool === "bash") {
        const verdict = await launch.screen(shellRequest(call));
        if (verdict) call.verdict = Promise.resolve(verdict);
        // The user's rules are for a line's single commands, which OpenCode's prompt will list.
        return verdict ?? YES;
      }
      if (tool.startsWith("loopgate_") || HARMLESS_TOOLS.includes(tool)) return YES;
      const subject = { webfetch: input.url, websearch: input.query }[tool];
      if (!EDITING_TOOLS.includes(tool)) return byRules(call, tool, [typeof subject === "string" ? subject : "*"]);
      return byRules(
        call,
        "edit",
        pathsOf(call).map((path) => relative(top, path)),
      );
    },

    async onPrompt({ sessionID, tool, permission, patterns, metadata }: Prompt): Promise<PermissionAnswer> {
      const call = calls.get(sessionID + tool?.callID);
      if (!call) return launch.ask({ kind: "tool", name: permission, input: metadata });
      if (permission === "bash") return call.verdict ?? byRules(call, "bash", patterns);
      if (call.tool !== "bash") return ask(call);
      // A command that names an outside folder. The runner is asked next, unless one of the user's rules denies it.
      call.reachesOutside = true;
      return YES;
    },

    /** OpenCode raises no prompt for a line in which it finds no command, such as `> file`. */
    async beforeSpawn(id: string): Promise<PermissionAnswer> {
      const call = calls.get(id);
      if (!call) return { allow: false, message: "Under Loopgate, only the bash tool may start a shell." };
      const verdict = await (call.verdict ??
        (call.permitted ? YES : byRules(call, "bash", [shellRequest(call).command])));
      call.running = verdict.allow;
      return verdict;
    },
  };
}
