import { usageError } from "../cli/command.ts";
import { acp, gemini } from "./acp/index.ts";
import { claudeCode } from "./claude-code/index.ts";
import { codex } from "./codex/index.ts";
import { instructionsIn } from "./connect/entries.ts";
import { cursor } from "./cursor.ts";
import { PLAIN_DIALECT } from "./hooks/dialects.ts";
import type { Host } from "./host.ts";
import { opencode } from "./opencode/index.ts";

/** Any program that calls the CLI itself. */
const shell: Host = {
  name: "shell",
  title: "A shell",
  connect: {
    edits: () => [instructionsIn()],
    dialect: PLAIN_DIALECT,
    loops: {},
    command: "<your command>",
    resume: "`loopgate turn begin --resume`",
  },
};

const HOSTS: readonly Host[] = [claudeCode, codex, opencode, gemini, acp, cursor, shell];

type Part = "connect" | "driver" | "headless";
export type HostWith<Has extends Part> = Host & Required<Pick<Host, Has>>;

export function hostsWith<Has extends Part>(part: Has): HostWith<Has>[] {
  return HOSTS.filter((host): host is HostWith<Has> => host[part] !== undefined);
}

export function hostNames(part: Part): string[] {
  return hostsWith(part).map(({ name }) => name);
}

/** The host that a person means, among those that have this part. */
export function hostNamed<Has extends Part>(typed: string, part: Has): HostWith<Has> {
  const name = typed.trim().toLowerCase().replace(/[ _]/g, "-");
  const host = hostsWith(part).find((one) => one.name === name || one.aliases?.includes(name));
  if (!host) throw usageError(`There is no host "${typed}" here. Choose from: ${hostNames(part).join(", ")}.`);
  return host;
}
