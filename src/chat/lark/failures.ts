import { ChatFailure, type FailureKind } from "../failure.ts";

export const CREDENTIALS =
  "Copy the App ID and App Secret into LARK_APP_ID and LARK_APP_SECRET, check LARK_DOMAIN, and restart.";
export const PERMISSIONS = "Add the permission under Permissions & Scopes, then publish a new version of the app.";

export const BAD_TOKEN = [99991661, 99991663, 99991664, 99991668];

const KNOWN: [codes: number[], kind: FailureKind, fix?: string][] = [
  [[99991400, 230020], "wait"],
  [[230002], "channel", "Add the bot to the group: Settings, Bots, Add Bot."],
  [[232009, 230001, 232006, 232011], "channel", "That chat is gone or unknown. Say bind to the bot in another."],
  [[230013, 230053], "channel", "Add the person to the app's availability, and publish a new version."],
  [[230018, 230035], "channel", "Ask the group's owner to let the bot post there."],
  [[99992361], "channel", "That open_id belongs to another app. Have the person say link to this bot."],
  [BAD_TOKEN, "app", CREDENTIALS],
  [[99991672, 230027], "app", PERMISSIONS],
  [[230006], "app", "Add the Bot feature to the app, then publish a new version."],
  [
    [99991403],
    "app",
    "The tenant's API calls for this month are used up. Upgrade the plan, or wait for the next month.",
  ],
  [[230025, 230028, 230099], "card"],
  [[230011, 230110, 230031], "gone"],
];

/** A refusal by Lark. One that is not listed, Base's among them, is `unknown` and keeps its number in `code`. */
export function larkFailure(code: number, msg: string, retryAfterSeconds?: number): ChatFailure {
  const [, kind = "unknown", fix] = KNOWN.find(([codes]) => codes.includes(code)) ?? [];
  return new ChatFailure(kind, String(code), `Lark said ${code}: ${msg.slice(0, 300).replace(/\.?$/, ".")}`, {
    fix,
    retryAfterSeconds,
  });
}

export function unreachable(status?: number): ChatFailure {
  const fix = "Check that this machine can reach Lark, and LARK_DOMAIN.";
  return new ChatFailure("unknown", "unreachable", status ? `Lark answered HTTP ${status}.` : "Lark did not answer.", {
    fix,
  });
}
