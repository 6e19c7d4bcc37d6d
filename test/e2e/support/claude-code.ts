import { anthropicWire } from "./anthropic.ts";
import type { OfflineHost } from "./hosts.ts";

export const claudeCode: OfflineHost = {
  name: "claude-code",
  wire: () =>
    anthropicWire((step) => {
      if ("write" in step) return { name: "Write", input: { file_path: step.write, content: step.content } };
      if ("run" in step) return { name: "Bash", input: { command: step.run, description: step.reason } };
      return { name: `mcp__loopgate__${step.tool}`, input: step.input };
    }),
  prepare: (_home, modelUrl) => ({
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: "dummy-key",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_ERROR_REPORTING: "1",
  }),
};
