import type { Client } from "../../client/client.ts";

/** One runner's settings and surroundings. */
export interface Runner {
  client: Client;
  token: string;
  goal: string;
  command: string[];
  /** Shell commands by check name. They come from the operator; a todo only ever names one. */
  checks: Map<string, string>;
  worktree: boolean;
  ttlSeconds: number;
  resume: boolean;
  /** When to exit, besides when the goal is closed. */
  until: "once" | "idle" | "stopped";
  cwd: string;
  env: Record<string, string | undefined>;
  /** The operator has asked the runner to stop. */
  signal: AbortSignal;
  log(line: string): void;
  relay(stream: "stdout" | "stderr", text: string): void;
}
