import { existsSync } from "node:fs";
import { join } from "node:path";
import { tomlServer } from "../connect/edits.ts";
import { instructionsIn, mcpCommand, nestedHooks, RESUME_TURN, START_LOOP } from "../connect/entries.ts";
import { NESTED_DIALECT } from "../hooks/dialects.ts";
import type { ConnectProfile, Host } from "../host.ts";
import { headless } from "./headless.ts";

/** Variables that Codex must pass on: it starts MCP servers with almost none. */
const PASSED = ["URL", "TOKEN", "GOAL", "TODO", "TURN", "FENCE"]
  .map((name) => `LOOPGATE_${name}`)
  .concat("XDG_STATE_HOME");

const connect: ConnectProfile = {
  edits: (setup) => [
    tomlServer(".codex/config.toml", {
      ...mcpCommand(setup),
      env_vars: PASSED,
      // Otherwise `codex exec` refuses every tool that writes, and may begin before the tools are there.
      default_tools_approval_mode: "approve",
      required: true,
      env: { LOOPGATE_HOST: "codex" },
    }),
    nestedHooks(".codex/hooks.json", "codex", setup),
    instructionsIn(),
    // Where this file exists, Codex reads it instead.
    ...(existsSync(join(setup.folder, "AGENTS.override.md")) ? [instructionsIn("AGENTS.override.md")] : []),
  ],
  dialect: NESTED_DIALECT,
  trust: "Start `codex` here, trust the project, and trust the three hooks in /hooks.",
  loops: {
    "In the Codex CLI": `/goal ${START_LOOP}`,
    "In the Codex App": `Add a heartbeat automation to this thread, every 10 minutes: ${START_LOOP}`,
  },
  resume: `\`codex resume --last\`, ${RESUME_TURN}`,
};

export const codex: Host = {
  name: "codex",
  aliases: ["codex-cli", "codex-app"],
  title: "Codex",
  program: "codex",
  connect,
  headless,
  driver: {
    install: "npm install -g @openai/codex",
    testedVersion: "0.177.3",
    meters: "tokens",
    start: async (launch) => (await import("./driver.ts")).start(launch),
  },
};
