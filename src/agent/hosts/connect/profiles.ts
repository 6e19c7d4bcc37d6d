import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { HostName } from "../names.ts";
import { shellQuote } from "../shell-words.ts";
import { type Edit, jsonEntry, jsonHooks, markdownBlock, ownFile, tomlBlock } from "./edits.ts";
import { INSTRUCTIONS, opencodePlugin } from "./instructions.ts";

export interface Setup {
  folder: string;
  /** How the host starts the CLI. */
  program: string[];
}

export interface Profile {
  edits(setup: Setup): Edit[];
  /** What the user must do once in the host. */
  trust?: string;
  /** The line that starts the host's own loop, by where it is typed. */
  loops: Record<string, string>;
  /** The host, headless, as the runner's command. */
  headless: string;
  resume: string;
}

const WORK = "Work through Loopgate turns as AGENTS.md says, until turn_begin says not to run";
const RESUME = 'then say "Resume your Loopgate turn"';
const HOOK_SECONDS = 30;

/** Variables that Codex must pass on: it starts MCP servers with almost none. */
const PASSED = ["URL", "TOKEN", "GOAL", "TODO", "TURN", "FENCE"]
  .map((name) => `LOOPGATE_${name}`)
  .concat("XDG_STATE_HOME");

const agentsFile = () => markdownBlock("AGENTS.md", INSTRUCTIONS);
const stdio = ({ program }: Setup) => ({ command: program[0], args: [...program.slice(1), "mcp"] });

function hookLine({ program }: Setup, host: HostName, event: string): string {
  return [...program, "hook", host, event].map(shellQuote).join(" ");
}

/** Claude Code's shape, which Codex shares. Both run a command when its hook crashes, unless the exit code is 2. */
function nestedHooks(file: string, host: HostName, setup: Setup): Edit {
  const hooks = (command: string) => [{ type: "command", command, timeout: HOOK_SECONDS }];
  return jsonHooks(file, host, {
    SessionStart: { hooks: hooks(hookLine(setup, host, "start")) },
    PreToolUse: { matcher: "Bash", hooks: hooks(`${hookLine(setup, host, "shell")} || exit 2`) },
    Stop: { hooks: hooks(hookLine(setup, host, "stop")) },
  });
}

/** Many projects link CLAUDE.md to AGENTS.md, and that file must not import itself. */
function claudeImport({ folder }: Setup): Edit[] {
  const [claude, agents] = ["CLAUDE.md", "AGENTS.md"].map(
    (file) => existsSync(join(folder, file)) && realpathSync(join(folder, file)),
  );
  return claude && claude === agents ? [] : [markdownBlock("CLAUDE.md", "@AGENTS.md")];
}

export const PROFILES: Record<HostName, Profile> = {
  "claude-code": {
    edits: (setup) => [
      jsonEntry(".mcp.json", ["mcpServers", "loopgate"], { ...stdio(setup), env: { LOOPGATE_HOST: "claude-code" } }),
      nestedHooks(".claude/settings.json", "claude-code", setup),
      agentsFile(),
      ...claudeImport(setup),
    ],
    trust: "Start `claude` here and approve the loopgate MCP server.",
    loops: { "In Claude Code": `/loop 10m ${WORK}`, "or, once": `/goal ${WORK}` },
    headless: "claude -p --output-format json --permission-mode acceptEdits --allowedTools mcp__loopgate",
    resume: `\`claude --continue\`, ${RESUME}`,
  },
  codex: {
    edits: (setup) => [
      tomlBlock(".codex/config.toml", {
        mcp_servers: { loopgate: { ...stdio(setup), env_vars: PASSED, env: { LOOPGATE_HOST: "codex" } } },
      }),
      nestedHooks(".codex/hooks.json", "codex", setup),
      agentsFile(),
      // Where this file exists, Codex reads it instead.
      ...(existsSync(join(setup.folder, "AGENTS.override.md"))
        ? [markdownBlock("AGENTS.override.md", INSTRUCTIONS)]
        : []),
    ],
    trust: "Start `codex` here, trust the project, and trust the three hooks in /hooks.",
    loops: {
      "In the Codex CLI": `/goal ${WORK}`,
      "In the Codex App": `Add a heartbeat automation to this thread, every 10 minutes: ${WORK}`,
    },
    headless: "codex exec --json --sandbox workspace-write",
    resume: `\`codex resume --last\`, ${RESUME}`,
  },
  opencode: {
    edits: ({ folder, program }) => [
      jsonEntry(existsSync(join(folder, "opencode.jsonc")) ? "opencode.jsonc" : "opencode.json", ["mcp", "loopgate"], {
        type: "local",
        command: [...program, "mcp"],
        environment: { LOOPGATE_HOST: "opencode" },
      }),
      ownFile(".opencode/plugins/loopgate.js", opencodePlugin(program)),
      agentsFile(),
    ],
    loops: { "In OpenCode": WORK },
    headless: "opencode run --format json",
    resume: `\`opencode --continue\`, ${RESUME}`,
  },
  cursor: {
    edits(setup) {
      const hook = (event: string) => ({ command: hookLine(setup, "cursor", event), timeout: HOOK_SECONDS });
      const env = { LOOPGATE_HOST: "cursor", LOOPGATE_FOLDER: "${workspaceFolder}" };
      const hooks = {
        sessionStart: hook("start"),
        beforeShellExecution: { ...hook("shell"), failClosed: true },
        stop: hook("stop"),
      };
      return [
        jsonEntry(".cursor/mcp.json", ["mcpServers", "loopgate"], { type: "stdio", ...stdio(setup), env }),
        jsonHooks(".cursor/hooks.json", "cursor", hooks, { version: 1 }),
        agentsFile(),
      ];
    },
    trust: "Open this folder in Cursor and enable the loopgate MCP server.",
    loops: { "In Cursor": WORK },
    headless: "agent -p --force --output-format stream-json",
    resume: `open the chat again, ${RESUME}`,
  },
  shell: {
    edits: () => [agentsFile()],
    loops: {},
    headless: "<your command>",
    resume: "`loopgate turn begin --resume`",
  },
};
