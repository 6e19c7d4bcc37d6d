import type { HostName } from "../names.ts";

/** What the hosts send a hook, as far as we read it. */
export interface HookInput {
  cwd?: string;
  session_id?: string;
  conversation_id?: string;
  command?: unknown;
  tool_input?: { command?: unknown };
  stop_hook_active?: boolean;
  loop_count?: number;
  status?: string;
  cursor_version?: string;
}

/** How one host wants each answer; null prints nothing. */
export interface Dialect {
  context(text: string): object;
  deny(reason: string): object;
  pass: object | null;
  goOn(reason: string): object;
}

const claudeCode: Dialect = {
  context: (additionalContext) => ({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } }),
  deny: (permissionDecisionReason) => ({
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason },
  }),
  // Saying "allow" would skip the host's own permission prompt.
  pass: null,
  goOn: (reason) => ({ decision: "block", reason }),
};

const plain: Dialect = {
  context: (context) => ({ context }),
  deny: (deny) => ({ deny }),
  pass: null,
  goOn: (reason) => ({ go_on: reason }),
};

export const DIALECTS: Record<HostName, Dialect> = {
  "claude-code": claudeCode,
  codex: claudeCode,
  cursor: {
    context: (additional_context) => ({ additional_context }),
    deny: (reason) => ({ permission: "deny", agent_message: reason, user_message: reason }),
    // Under `failClosed`, Cursor takes no answer as a failure.
    pass: { permission: "allow" },
    goOn: (followup_message) => ({ followup_message }),
  },
  opencode: plain,
  shell: plain,
};
