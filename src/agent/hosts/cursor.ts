import { jsonEntry, jsonHooks } from "./connect/edits.ts";
import { HOOK_SECONDS, hookLine, instructionsIn, mcpCommand, RESUME_TURN, START_LOOP } from "./connect/entries.ts";
import type { Host } from "./host.ts";

export const cursor: Host = {
  name: "cursor",
  title: "Cursor",
  connect: {
    edits(setup) {
      const hook = (event: string) => ({ command: hookLine(setup, "cursor", event), timeout: HOOK_SECONDS });
      const env = { LOOPGATE_HOST: "cursor", LOOPGATE_FOLDER: "${workspaceFolder}" };
      const hooks = {
        sessionStart: hook("start"),
        beforeShellExecution: { ...hook("shell"), failClosed: true },
        stop: hook("stop"),
      };
      return [
        jsonEntry(".cursor/mcp.json", ["mcpServers", "loopgate"], { type: "stdio", ...mcpCommand(setup), env }),
        jsonHooks(".cursor/hooks.json", "cursor", hooks, { version: 1 }),
        instructionsIn(),
      ];
    },
    dialect: {
      context: (additional_context) => ({ additional_context }),
      deny: (reason) => ({ permission: "deny", agent_message: reason, user_message: reason }),
      // Under `failClosed`, Cursor takes no answer as a failure.
      pass: { permission: "allow" },
      goOn: (followup_message) => ({ followup_message }),
    },
    trust: "Open this folder in Cursor and enable the loopgate MCP server.",
    loops: { "In Cursor": START_LOOP },
    command: "agent -p --force --output-format stream-json",
    resume: `open the chat again, ${RESUME_TURN}`,
  },
};
