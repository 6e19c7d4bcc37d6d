/** The one list of chat platforms, and the clients that a running service has for them. */
import { perRuntime, type Runtime } from "../core/runtime/runtime.ts";
import { ChatFailure } from "./failure.ts";
import { lark } from "./lark/index.ts";
import type { Platform, PlatformClient } from "./platform.ts";
import { slack } from "./slack/index.ts";

export const PLATFORMS: [Platform, ...Platform[]] = [slack, lark];

export function platformNamed(name: string): Platform {
  const platform = PLATFORMS.find((one) => one.name === name);
  if (!platform) throw new Error(`This build of Loopgate has no chat platform "${name}". Add it to PLATFORMS.`);
  return platform;
}

export function notSetUp(name: string): ChatFailure {
  const { title, setting } = platformNamed(name);
  return new ChatFailure("app", "not_configured", `${title} is not set up.`, { fix: `Set ${setting}, and restart.` });
}

interface Chat {
  /** The clients of those that are set up, by name. */
  platforms: Partial<Record<string, PlatformClient>>;
  /** The least time between two edits of a board, for a platform whose calls are rationed. */
  boardRestSeconds: Partial<Record<string, () => Promise<number>>>;
}

export const chatOf = perRuntime((): Chat => ({ platforms: {}, boardRestSeconds: {} }));

/** The names of the platforms that are set up. */
export const platformsOf = (runtime: Runtime) => Object.keys(chatOf(runtime).platforms);

/** One platform's client with its own members too, for a feature that is built on that platform. */
export function clientOf<Client extends PlatformClient>(runtime: Runtime, { name }: Platform<Client>) {
  return chatOf(runtime).platforms[name] as Client | undefined;
}
