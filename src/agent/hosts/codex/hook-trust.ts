/** Asks Codex whether it would run the hook that `connect` wrote. It skips an untrusted one without a word. */
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Env } from "../../../shared/environment.ts";
import { messageOf } from "../../../shared/errors.ts";
import { isConnectGuard, type ListedHook, listHooks, willRun, withAppServer } from "./app-server.ts";
import { splitArguments } from "./settings.ts";

export async function whyUnguarded(folder: string, args: readonly string[], env: Env): Promise<string | null> {
  const { settings, others } = splitArguments(args);
  const words = others.flatMap((arg) => /^(--[\w-]+)=(.*)$/s.exec(arg)?.slice(1) ?? [arg]);
  const valueOf = (...flags: string[]) => words.find((_, at) => flags.includes(words[at - 1] ?? ""));

  if (words.includes("--ignore-user-config")) return "--ignore-user-config makes Codex forget what you have trusted.";
  const elsewhere = ["--cloud", "--remote"].find((flag) => words.includes(flag));
  if (elsewhere) return `${elsewhere} makes Codex work where Loopgate's hook cannot be checked.`;
  // The app-server takes no profile, so it cannot answer for one.
  const profile = valueOf("-p", "--profile");
  const profileFile = join(env.CODEX_HOME ?? join(env.HOME ?? homedir(), ".codex"), `${profile}.config.toml`);
  if (profile && existsSync(profileFile) && /\b(hooks|trust_level)\b/.test(readFileSync(profileFile, "utf8")))
    return `${profileFile} has settings for hooks or trust, which cannot be checked.`;

  let guards: ListedHook[];
  try {
    const cwd = resolve(folder, valueOf("-C", "--cd") ?? "");
    guards = await withAppServer({ args: settings, cwd, env }, async (server) => {
      const hooks = await listHooks(server);
      await server.close();
      return hooks.filter(isConnectGuard);
    });
  } catch (error) {
    return `Codex could not list its hooks: ${messageOf(error)}`;
  }
  const needsNoTrust = words.includes("--dangerously-bypass-hook-trust");
  if (guards.some((hook) => willRun(hook) || (hook.enabled && needsNoTrust))) return null;
  return guards.length === 0
    ? "Codex does not load Loopgate's hook here: .codex/hooks.json lacks it, the project is not trusted, or hooks are off."
    : "Codex has not been told to trust and enable Loopgate's hook, which is done in /hooks.";
}
