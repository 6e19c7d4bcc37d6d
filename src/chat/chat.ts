import type { FeatureParts } from "../core/runtime/feature.ts";
import { perRuntime, type Runtime } from "../core/runtime/runtime.ts";
import type { ChatCommand } from "./commands/command.ts";
import type { PlatformName } from "./platform.ts";
import type { Platforms } from "./platforms.ts";

/** A service's chat side. */
export interface Chat {
  /** Those that are set up. */
  platforms: Platforms;
  /** The least time between two edits of a board, for a platform whose calls are rationed. */
  boardRestSeconds: Partial<Record<PlatformName, () => Promise<number>>>;
}

export const chatOf = perRuntime((): Chat => ({ platforms: {}, boardRestSeconds: {} }));

export const platformsOf = (runtime: Runtime) => Object.keys(chatOf(runtime).platforms) as PlatformName[];

export interface ChatFeatureParts extends FeatureParts {
  chatCommands?: readonly ChatCommand[];
}

/** In the order of the features, which is also that of `help`. */
export function chatCommandsOf({ features }: Runtime): ChatCommand[] {
  return features.flatMap((parts: ChatFeatureParts) => parts.chatCommands ?? []);
}
