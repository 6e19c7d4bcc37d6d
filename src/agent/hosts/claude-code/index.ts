import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { type ConfigEdit, jsonEntry, jsonItem, markdownBlock } from "../connect/edits.ts";
import { instructionsIn, mcpCommand, nestedHooks, RESUME_TURN, START_LOOP } from "../connect/entries.ts";
import { NESTED_DIALECT } from "../hooks/dialects.ts";
import type { ConnectProfile, ConnectSetup, Host } from "../host.ts";
import { headless } from "./headless.ts";

/** Many projects link CLAUDE.md to AGENTS.md, and that file must not import itself. */
function claudeImport({ folder }: ConnectSetup): ConfigEdit[] {
  const [claude, agents] = ["CLAUDE.md", "AGENTS.md"].map(
    (file) => existsSync(join(folder, file)) && realpathSync(join(folder, file)),
  );
  return claude && claude === agents ? [] : [markdownBlock("CLAUDE.md", "@AGENTS.md")];
}

const connect: ConnectProfile = {
  edits: (setup) => [
    jsonEntry(".mcp.json", ["mcpServers", "loopgate"], { ...mcpCommand(setup), env: { LOOPGATE_HOST: "claude-code" } }),
    nestedHooks(".claude/settings.json", "claude-code", setup),
    // In the local file, because Claude Code ignores a shared file's allow rules until someone has trusted the folder.
    jsonItem(".claude/settings.local.json", ["permissions", "allow"], "mcp__loopgate"),
    instructionsIn(),
    ...claudeImport(setup),
  ],
  dialect: {
    ...NESTED_DIALECT,
    // Without this, Claude Code's own settings could refuse a command whose grant has just been used up.
    granted: { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow" } },
  },
  trust: "Start `claude` here and approve the loopgate MCP server.",
  loops: { "In Claude Code": `/loop 10m ${START_LOOP}`, "or, once": `/goal ${START_LOOP}` },
  resume: `\`claude --continue\`, ${RESUME_TURN}`,
};

export const claudeCode: Host = {
  name: "claude-code",
  aliases: ["claude"],
  title: "Claude Code",
  program: "claude",
  connect,
  headless,
  driver: {
    install: "npm install -g @anthropic-ai/claude-code",
    testedVersion: "2.1.358",
    meters: "dollars",
    start: async (launch) => (await import("./driver.ts")).start(launch),
  },
};
