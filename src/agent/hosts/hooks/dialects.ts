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
  /** In place of `pass`, for a command that a person has approved. */
  granted?: object;
  goOn(reason: string): object;
}

/** Claude Code's, which Codex shares. */
export const NESTED_DIALECT: Dialect = {
  context: (additionalContext) => ({ hookSpecificOutput: { hookEventName: "SessionStart", additionalContext } }),
  deny: (permissionDecisionReason) => ({
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason },
  }),
  // Saying "allow" would skip the host's own permission prompt.
  pass: null,
  goOn: (reason) => ({ decision: "block", reason }),
};

export const PLAIN_DIALECT: Dialect = {
  context: (context) => ({ context }),
  deny: (deny) => ({ deny }),
  pass: null,
  goOn: (reason) => ({ go_on: reason }),
};
