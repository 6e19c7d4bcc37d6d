import { webApi } from "@slack/bolt";
import { ChatFailure, type FailureKind } from "../failure.ts";

const INVITE = "Invite the app to the channel: type /invite @Loopgate there.";
const TOKEN = "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth page into SLACK_BOT_TOKEN, and restart.";
const REBIND = "Unarchive the channel, or bind another with /loopgate bind.";

const KNOWN: [codes: RegExp, kind: FailureKind, fix?: string][] = [
  [/^(ratelimited|rate_limited|service_unavailable)$/, "wait"],
  [/^(not_in_channel|channel_not_found)$/, "channel", INVITE],
  [/^(is_archived|is_inactive)$/, "channel", REBIND],
  [
    /^(restricted_action|ekm_access_denied|team_access_not_granted)/,
    "channel",
    "Ask a Slack admin to let the app post there.",
  ],
  [
    /^(messages_tab_disabled|cannot_dm_bot|user_not_found|user_disabled)$/,
    "channel",
    "Turn on the app's Messages tab, and check the person's Slack id.",
  ],
  [/^(invalid_auth|not_authed|token_revoked|token_expired|account_inactive|not_allowed_token_type)$/, "app", TOKEN],
  [/^missing_scope$/, "app", "Add the scopes in the manifest to the app, and reinstall it."],
  [/^(invalid_blocks|invalid_arguments|msg_too_long|msg_blocks_too_long|block_mismatch)/, "card"],
  [/^(message_not_found|cant_update_message|edit_window_closed)$/, "gone"],
];

export function slackFailure(code: string): ChatFailure {
  const [, kind = "unknown", fix] = KNOWN.find(([codes]) => codes.test(code)) ?? [];
  return new ChatFailure(kind, code, `Slack said ${code}.`, { fix });
}

/** Rethrows the SDK's error as a `ChatFailure`, which holds no request and so no token. */
export function classify(error: unknown): never {
  if (error instanceof webApi.WebAPIPlatformError) throw slackFailure(error.data.error);
  if (error instanceof webApi.WebAPIRateLimitedError) {
    throw new ChatFailure("wait", "ratelimited", "Slack asked us to slow down.", {
      retryAfterSeconds: error.retryAfter,
    });
  }
  const cause = error instanceof webApi.WebAPIHTTPError ? `answered HTTP ${error.statusCode}` : "did not answer";
  const fix = "Check that this machine can reach Slack, and SLACK_API_URL if it is set.";
  throw new ChatFailure("unknown", "unreachable", `Slack ${cause}.`, { fix });
}
