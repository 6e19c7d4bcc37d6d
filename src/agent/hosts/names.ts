import { usageError } from "../cli/exit.ts";

export const HOST_NAMES = ["claude-code", "codex", "opencode", "cursor", "shell"] as const;
export type HostName = (typeof HOST_NAMES)[number];

const ALIASES: Record<string, HostName> = { claude: "claude-code", "codex-cli": "codex", "codex-app": "codex" };

export function hostNamed(typed: string): HostName {
  const name = typed.trim().toLowerCase().replace(/[ _]/g, "-");
  const host = HOST_NAMES.find((known) => known === name || known === ALIASES[name]);
  if (!host) throw usageError(`There is no host "${typed}". Choose from: ${HOST_NAMES.join(", ")}.`);
  return host;
}
