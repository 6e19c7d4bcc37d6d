import { perRuntime, type Runtime } from "../core/runtime/runtime.ts";
import type { ChatCommand } from "./commands/command.ts";
import type { Check, PlatformName } from "./platform.ts";
import type { Platforms } from "./platforms.ts";

/** A service's chat side. A module that is made after `chatModule` may add to it. */
export interface Chat {
  /** Those that are set up. */
  platforms: Platforms;
  commands: ChatCommand[];
  /** More lines for `doctor`. */
  checks: (() => Promise<Check[]>)[];
  /** The least time between two edits of a board, for a platform whose calls are rationed. */
  boardRestSeconds: Partial<Record<PlatformName, () => Promise<number>>>;
}

export const chatOf = perRuntime((): Chat => ({ platforms: {}, commands: [], checks: [], boardRestSeconds: {} }));

export const platformsOf = (runtime: Runtime) => Object.keys(chatOf(runtime).platforms) as PlatformName[];
