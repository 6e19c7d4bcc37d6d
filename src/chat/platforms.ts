/** The one place that knows which platforms there are. Each SDK is slow to import, so only those in use are. */
import type { Logger } from "pino";
import { perRuntime, type Runtime } from "../core/runtime/runtime.ts";
import type { Settings } from "../core/runtime/settings/index.ts";
import type { Lark } from "./lark/adapter.ts";
import { larkChat } from "./lark/address.ts";
import type { InteractionHandler, Platform, PlatformName } from "./platform.ts";
import { slackChannel } from "./slack/address.ts";

export const PLATFORM_NAMES = ["slack", "lark"] as const;

export const ABOUT = {
  slack: { title: "Slack", setting: "SLACK_BOT_TOKEN", channel: slackChannel, example: "C012AB3CD" },
  lark: { title: "Lark", setting: "LARK_APP_ID", channel: larkChat, example: "oc_a1b2c3" },
} satisfies Record<PlatformName, unknown>;

export interface Platforms {
  slack?: Platform;
  lark?: Lark;
}

export async function loadPlatforms(
  { slack, lark }: Settings,
  handle: InteractionHandler,
  log: Logger,
): Promise<Platforms> {
  const platforms: Platforms = {};
  if (slack) platforms.slack = (await import("./slack/adapter.ts")).createSlack(slack, handle, log);
  if (lark) platforms.lark = (await import("./lark/adapter.ts")).createLark(lark, handle, log);
  return platforms;
}

/** A service's chat side. */
export interface Chat {
  /** Those that are set up. */
  platforms: Platforms;
  /** The least time between two edits of a board, for a platform whose calls are rationed. */
  boardRestSeconds: Partial<Record<PlatformName, () => Promise<number>>>;
}

export const chatOf = perRuntime((): Chat => ({ platforms: {}, boardRestSeconds: {} }));

export const platformsOf = (runtime: Runtime) => Object.keys(chatOf(runtime).platforms) as PlatformName[];
