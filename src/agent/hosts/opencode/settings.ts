/**
 * OpenCode writes into every folder of settings that it reads, and installs a package there from the network.
 * So it is given one private folder, which holds the user's and the checkout's settings, and none of the worktree's.
 */
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import type { Env } from "../../../shared/environment.ts";
import { isRecord } from "../../../shared/json.ts";
import { readTextFile } from "../../cli/text-file.ts";
import { valueAt } from "../connect/jsonc.ts";
import type { Launch } from "../host.ts";

type Config = Record<string, unknown>;

const CONFIG_FILES = ["opencode.json", "opencode.jsonc"];
const EXTENSIONS = /^(agent|command|mode|plugin|skill|tool)s?$/;
const SHARED_WITH_OTHER_HOSTS = [".claude", ".agents"];
const INSTRUCTION_FILES = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];

/** The folders of the agent's copy of the project, from its top down to where it works. */
export function workingFolders({ checkout, cwd }: Launch): string[] {
  const last = checkout.at(-1);
  return last ? checkout.map((folder) => resolve(cwd, relative(last, folder))) : [cwd];
}

/** Writes the private folder, with this plugin as the last. Gives the variables that make OpenCode read it. */
export function writeSettings(launch: Launch, plugin: string): Env {
  const { env, checkout, scratch, cwd } = launch;
  const home = env.HOME ?? homedir();
  const global = join(env.XDG_CONFIG_HOME ?? join(home, ".config"), "opencode");
  const named = (variable: string) => (env[variable] ? [resolve(checkout.at(-1) ?? home, env[variable])] : []);
  // Both lists are in OpenCode's own order, from the weakest to the strongest.
  const folders = [...checkout.toReversed(), home]
    .map((folder) => join(folder, ".opencode"))
    .concat(named("OPENCODE_CONFIG_DIR"));
  const files = [
    join(global, "config.json"),
    ...configFilesIn([global]),
    ...named("OPENCODE_CONFIG"),
    ...configFilesIn([...checkout, ...folders]),
  ];
  const inline = env.OPENCODE_CONFIG_CONTENT;
  const config = [...files.map(readConfig), inline ? parsed("OPENCODE_CONFIG_CONTENT", inline, cwd) : {}].reduce(
    mergeConfigs,
  );
  requireNoForeignPlugin(launch, config);
  const absolute = (paths: unknown) => listOf(paths).map((path) => absolutePath(String(path), cwd, home));
  config.instructions = [...projectInstructions(launch), ...absolute(config.instructions)];
  if (isRecord(config.skills)) config.skills.paths = absolute(config.skills.paths);

  const target = join(scratch, "config", "opencode");
  mkdirSync(join(target, "node_modules"), { recursive: true });
  // With this lock file, OpenCode believes that its package is installed.
  const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
  writeFileSync(join(target, "package-lock.json"), JSON.stringify(lock));
  writeFileSync(join(target, "opencode.json"), JSON.stringify(config), { mode: 0o600 });
  if (existsSync(join(global, "AGENTS.md"))) symlinkSync(join(global, "AGENTS.md"), join(target, "AGENTS.md"));
  linkExtensions([global, ...folders], target);
  const ownHome = join(scratch, "home");
  mkdirSync(ownHome);
  for (const name of SHARED_WITH_OTHER_HOSTS) symlinkSync(join(home, name), join(ownHome, name));
  return {
    XDG_CONFIG_HOME: dirname(target),
    // Nothing else keeps it away from `~/.opencode`.
    OPENCODE_TEST_HOME: ownHome,
    OPENCODE_CONFIG: undefined,
    OPENCODE_CONFIG_DIR: undefined,
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ plugin: [plugin] }),
    OPENCODE_DISABLE_PROJECT_CONFIG: "1",
  };
}

const configFilesIn = (folders: string[]) =>
  folders.flatMap((folder) => CONFIG_FILES.map((file) => join(folder, file)));
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function readConfig(file: string): Config {
  const text = existsSync(file) ? readTextFile(file) : "";
  return text.trim() ? parsed(file, text, dirname(file)) : {};
}

/** Paths are made absolute, since the settings are about to move. */
function parsed(name: string, text: string, folder: string): Config {
  const prefix = JSON.stringify(`${folder}/`).slice(1, -1);
  const config = valueAt(
    name,
    text.replace(/\{file:(?![/~{])/g, () => `{file:${prefix}`),
    [],
  ) as Config;
  const located = (spec: unknown) => (typeof spec === "string" && spec.startsWith(".") ? resolve(folder, spec) : spec);
  if (Array.isArray(config.plugin))
    config.plugin = config.plugin.map((entry) => (Array.isArray(entry) ? entry.map(located) : located(entry)));
  if (typeof config.permission === "string") config.permission = { "*": config.permission };
  return config;
}

function mergeConfigs(weaker: Config, stronger: Config): Config {
  const both = (key: string) => [...listOf(weaker[key]), ...listOf(stronger[key])];
  return { ...merged(weaker, stronger), plugin: both("plugin"), instructions: both("instructions") };
}

function merged(weaker: Config, stronger: Config): Config {
  const result = { ...weaker };
  for (const [key, value] of Object.entries(stronger)) {
    const earlier = weaker[key];
    result[key] = isRecord(earlier) && isRecord(value) ? merged(earlier, value) : value;
  }
  return result;
}

/** Without the project's settings OpenCode does not look for these either. It takes the first name that it finds. */
function projectInstructions(launch: Launch): string[] {
  const folders = workingFolders(launch);
  const found = INSTRUCTION_FILES.map((name) => folders.map((folder) => join(folder, name)).filter(existsSync));
  return found.find((files) => files.length > 0) ?? [];
}

function absolutePath(path: string, cwd: string, home: string): string {
  if (path.startsWith("~/")) return join(home, path.slice(2));
  return /^(https?:|\{)/.test(path) ? path : resolve(cwd, path);
}

/** Links, not copies, so that a plugin still finds the packages beside it. */
function linkExtensions(folders: string[], target: string): void {
  for (const [rank, folder] of folders.filter(existsSync).entries()) {
    for (const kind of readdirSync(folder).filter((name) => EXTENSIONS.test(name))) {
      mkdirSync(join(target, kind), { recursive: true });
      for (const name of readdirSync(join(folder, kind))) {
        // Two plugins of one name both run. Of anything else, the later replaces the earlier.
        const link = join(target, kind, kind.startsWith("plugin") ? `${rank}-${name}` : name);
        rmSync(link, { force: true });
        symlinkSync(join(folder, kind, name), link);
      }
    }
  }
}

/**
 * OpenCode imports a project's plugins even when it is told to ignore the project's settings. Our plugin blocks
 * the worktree's own files, which leaves the packages and outside files that the worktree's settings name.
 */
function requireNoForeignPlugin(launch: Launch, obeyed: Config): void {
  const folders = workingFolders(launch).filter((folder) => !launch.checkout.includes(folder));
  const trusted = pluginsOf(obeyed);
  for (const file of configFilesIn(folders.flatMap((folder) => [folder, join(folder, ".opencode")]))) {
    const foreign = pluginsIn(file).find((spec) => !trusted.includes(spec) && !spec.startsWith(`${folders[0]}/`));
    if (foreign) {
      throw new Error(
        `${file} names the plugin "${foreign}", which OpenCode would run. Remove it there, or add it to your checkout's settings.`,
      );
    }
  }
}

function pluginsOf({ plugin, plugins }: Config): string[] {
  return [...listOf(plugin), ...listOf(plugins)].map((one) => String(isRecord(one) ? one.package : [one].flat()[0]));
}

/** OpenCode passes over a worktree's file that it cannot parse. */
function pluginsIn(file: string): string[] {
  try {
    return pluginsOf(readConfig(file));
  } catch {
    return [];
  }
}
