import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Env } from "../../../shared/environment.ts";
import type { Headless } from "../host.ts";
import { flagValue } from "../launch.ts";
import { type Json, jsonIn, record } from "../output.ts";
import { eventReader } from "./events.ts";

const GUARD_FILE = ".claude/settings.json";
const HOOKLESS_FLAGS = ["--bare", "--safe-mode", "--restricted"];
const HOOKLESS_VARIABLES = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];
const MANAGED_SETTINGS =
  process.platform === "darwin"
    ? "/Library/Application Support/ClaudeCode/managed-settings.json"
    : "/etc/claude-code/managed-settings.json";

export const headless: Headless = {
  reader: () => eventReader(),
  budgetFlags,
  guardFile: GUARD_FILE,
  whyUnguarded,
};

/** The last of two such flags counts, so the operator's own stands if it is lower. Claude Code refuses a limit of 0. */
export function budgetFlags(args: readonly string[], usd: number): string[] {
  const limit = Math.max(Number(usd.toFixed(6)), 0.000001);
  return Number(flagValue(args, "--max-budget-usd")) <= limit ? [] : ["--max-budget-usd", String(limit)];
}

async function whyUnguarded(folder: string, args: readonly string[], env: Env): Promise<string | null> {
  const switchedOffBy =
    HOOKLESS_FLAGS.find((flag) => args.includes(flag)) ??
    HOOKLESS_VARIABLES.find((name) => /^(1|true|yes|on)$/i.test(env[name] ?? ""));
  if (switchedOffBy) return `${switchedOffBy} makes Claude Code skip its hooks.`;

  const project = resolve(folder, flagValue(args, "--project-config-root") ?? "");
  const files: Record<string, string> = {
    user: join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? homedir(), ".claude"), "settings.json"),
    project: join(project, GUARD_FILE),
    local: join(project, ".claude/settings.local.json"),
  };
  const sources = flagValue(args, "--setting-sources")?.split(/\s*,\s*/) ?? Object.keys(files);
  const given = flagValue(args, "--settings");
  // From the weakest to the strongest.
  const layers = [
    ...Object.entries(files).flatMap(([source, file]) => (sources.includes(source) ? [layerIn(file)] : [])),
    ...(given ? [given.trim().startsWith("{") ? layer("--settings", given) : layerIn(resolve(folder, given))] : []),
    layerIn(MANAGED_SETTINGS),
  ];
  if (layers.at(-1)?.settings.allowManagedHooksOnly) return `${MANAGED_SETTINGS} sets allowManagedHooksOnly.`;
  const decisive = layers.findLast(({ settings }) => "disableAllHooks" in settings);
  if (decisive?.settings.disableAllHooks) return `${decisive.name} sets disableAllHooks.`;
  if (layers.some(({ settings }) => JSON.stringify(settings.hooks ?? {}).includes(" hook claude-code shell")))
    return null;
  return sources.includes("project")
    ? `${files.project} is missing, is not plain JSON, or does not hold Loopgate's hook.`
    : `--setting-sources leaves out "project", whose settings hold Loopgate's hook.`;
}

const layerIn = (file: string) => layer(file, existsSync(file) ? readFileSync(file, "utf8") : "{}");

/** Under `-p`, Claude Code passes over a file that it cannot parse without a word. */
function layer(name: string, json: string): { name: string; settings: Json } {
  return { name, settings: record(jsonIn(json.trim())) };
}
