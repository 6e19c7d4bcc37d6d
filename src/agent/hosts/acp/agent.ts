import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Env } from "../../../shared/environment.ts";
import type { ProviderFailure, ShellRequest } from "../host.ts";

/** How to start one agent, and what is known of it beyond the protocol. */
export interface AcpAgent {
  title: string;
  argv: readonly string[];
  env: Env;
  /** Goes before the first message. */
  preface?: string;
  /** It starts MCP servers with the session, so silence from ours means that it never will. */
  startsToolsAtOnce?: boolean;
  /** Its count of output tokens leaves out those of its thoughts. */
  countsThoughtsApart?: boolean;
  /** For an agent whose tool calls do not have the command in `rawInput`. */
  shellRequest?(call: ToolCallUpdate): ShellRequest;
  /** For an agent that tells of retries among its thoughts. Null if this is a real thought. */
  retry?(thought: string): { failure: ProviderFailure | null } | null;
}
