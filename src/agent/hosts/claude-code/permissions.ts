/** Puts Claude Code's tool calls and permission prompts to the runner. */
import { resolve } from "node:path";
import { z } from "zod";
import type { Launch, PermissionAnswer, PermissionRequest, ShellRequest } from "../host.ts";
import { refusalFor } from "../launch.ts";

const Input = z.record(z.string(), z.unknown());
export const ToolCall = z.object({
  tool_name: z.string(),
  tool_input: Input,
  tool_use_id: z.string(),
  cwd: z.string(),
});
export const Prompt = z.object({
  tool_name: z.string(),
  input: Input,
  tool_use_id: z.string(),
  blocked_path: z.string().optional(),
});
type ToolCall = z.infer<typeof ToolCall>;
type Prompt = z.infer<typeof Prompt>;
const ShellInput = z.object({ command: z.string(), description: z.string().optional() });

const SHELL_TOOLS = ["Bash", "PowerShell"];
const FILE_TOOLS: Record<string, "read" | "edit"> = {
  Read: "read",
  Glob: "read",
  Grep: "read",
  Write: "edit",
  Edit: "edit",
  NotebookEdit: "edit",
};

/** The tools that `beforeTool` must see. */
export const SCREENED_TOOLS = [...SHELL_TOOLS, "Agent"].join("|");

export function permissionBroker(launch: Launch) {
  /** By call id. An `ask` rule of the user's prompts even after a yes, and the prompt does not say where the shell is. */
  const screened = new Map<string, { request: ShellRequest; approved: boolean }>();
  const refused = new Set<string>();

  async function screen({ tool_name, tool_input, tool_use_id, cwd }: ToolCall): Promise<PermissionAnswer | null> {
    if (!SHELL_TOOLS.includes(tool_name)) {
      // Such a subagent would get a worktree in the user's checkout, or a machine on which nothing is screened.
      return tool_input.isolation ? { allow: false, message: "Start this subagent without `isolation`." } : null;
    }
    const request = shellRequest(tool_input, cwd);
    const verdict = await launch.screen(request);
    screened.set(tool_use_id, { request, approved: verdict?.allow === true });
    return verdict;
  }

  async function ask({ tool_name, input, tool_use_id, blocked_path }: Prompt): Promise<PermissionAnswer> {
    if (tool_name.startsWith("mcp__loopgate__")) return { allow: true };
    if (SHELL_TOOLS.includes(tool_name)) {
      const earlier = screened.get(tool_use_id);
      const request = shellRequest(input, earlier?.request.cwd ?? launch.cwd);
      if (earlier?.request.command === request.command) return earlier.approved ? { allow: true } : launch.ask(request);
      // One of the user's own hooks has rewritten the command.
      return (await launch.screen(request)) ?? launch.ask(request);
    }
    const kind = FILE_TOOLS[tool_name];
    const path = input.file_path ?? input.notebook_path ?? blocked_path ?? input.path;
    const request: PermissionRequest =
      kind && typeof path === "string"
        ? { kind, paths: [resolve(launch.cwd, path)] }
        : { kind: "tool", name: tool_name, input };
    return launch.ask(request);
  }

  return {
    refused,
    /** The answer to a `PreToolUse` hook. An empty one leaves the call to the user's rules. */
    async beforeTool(call: ToolCall): Promise<object> {
      const verdict = await screen(call).catch(refusalFor);
      if (!verdict) return {};
      if (!verdict.allow) refused.add(call.tool_use_id);
      const decision = verdict.allow
        ? { permissionDecision: "allow" }
        : { permissionDecision: "deny", permissionDecisionReason: verdict.message };
      return { hookSpecificOutput: { hookEventName: "PreToolUse", ...decision } };
    },
    /** The answer to `can_use_tool`. */
    async onPrompt(prompt: Prompt): Promise<object> {
      const verdict = await ask(prompt).catch(refusalFor);
      if (verdict.allow) return { behavior: "allow", updatedInput: prompt.input };
      refused.add(prompt.tool_use_id);
      return { behavior: "deny", message: verdict.message };
    },
    forgetCalls() {
      screened.clear();
      refused.clear();
    },
  };
}

function shellRequest(input: unknown, cwd: string): ShellRequest {
  const { command, description } = ShellInput.parse(input);
  return { kind: "shell", command, cwd, ...(description && { reason: description }) };
}
