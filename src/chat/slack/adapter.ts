/** Slack's client: it sends cards, and checks the app's token and scopes. */
import { App, type Logger as BoltLogger, LogLevel, webApi } from "@slack/bolt";
import type { Logger } from "pino";
import { type Check, passed } from "../../core/runtime/feature.ts";
import { ChatFailure, type FailureKind, failed, failedAs, scopesCheck } from "../failure.ts";
import { type InteractionHandler, type PlatformClient, UPLOAD_TIMEOUT_MS } from "../platform.ts";
import { type Connection, keepConnected } from "../transport.ts";
import { addListeners } from "./listeners.ts";
import { renderMessage, withRichText } from "./render.ts";
import type { SlackSettings } from "./settings.ts";
import { receive, socketSession } from "./transport.ts";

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
  [/^file_uploads_/, "channel", "Ask a Slack admin to allow file uploads."],
  [/^(invalid_blocks|invalid_arguments|msg_too_long|msg_blocks_too_long|block_mismatch)/, "card"],
  [/^(message_not_found|cant_update_message|edit_window_closed)$/, "gone"],
];

function slackFailure(code: string): ChatFailure {
  const [, kind = "unknown", fix] = KNOWN.find(([codes]) => codes.test(code)) ?? [];
  return new ChatFailure(kind, code, `Slack said ${code}.`, { fix });
}

/** Rethrows the SDK's error as a `ChatFailure`, which holds no request and so no token. */
function classify(error: unknown): never {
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

const EVENT_TYPE = "loopgate_card";
const LOOK_UP_PAGES = 5;
/** Our clock and Slack's may differ. */
const CLOCK_SLACK_SECONDS = 300;

const isUser = (id: string) => /^[UW]/.test(id);

function slackMessages(client: webApi.WebClient): Pick<PlatformClient, "rate" | "post" | "find" | "update" | "probe"> {
  async function search(place: string, key: string, since: Date) {
    const channel = isUser(place) ? (await client.conversations.open({ users: place })).channel?.id : place;
    if (!channel) return undefined;
    const oldest = String(Math.floor(Math.min(since.getTime(), Date.now()) / 1000) - CLOCK_SLACK_SECONDS);
    let cursor: string | undefined;
    for (let page = 0; page < LOOK_UP_PAGES; page++) {
      const history = await client.conversations.history({
        channel,
        oldest,
        cursor,
        limit: 200,
        include_all_metadata: true,
      });
      const ours = history.messages?.find(
        ({ metadata }) =>
          metadata?.event_type === EVENT_TYPE && (metadata.event_payload as { id?: string } | undefined)?.id === key,
      );
      if (ours?.ts) return { channel, id: ours.ts };
      cursor = history.response_metadata?.next_cursor;
      if (!cursor) break;
    }
    return undefined;
  }

  return {
    // Edits, look-ups and uploads each have at least 50 a minute for the whole workspace: a burst of 10, and 40 more.
    rate: (method, channel) =>
      method === "post"
        ? { method, key: `post ${channel}`, everyMs: 1000, burst: 4 }
        : { method, key: method, everyMs: 1500, burst: 10 },

    async post(channel, card, key, fidelity) {
      const metadata = { event_type: EVENT_TYPE, event_payload: { id: key } };
      const posted = await client.chat
        .postMessage({
          channel,
          ...renderMessage(card, fidelity),
          metadata,
          parse: "none",
          unfurl_links: false,
          unfurl_media: false,
        })
        .catch(classify);
      if (!posted.ts) throw slackFailure("no_ts_in_reply");
      return { channel: posted.channel ?? channel, id: posted.ts };
    },

    async find(channel, key, since) {
      try {
        return await search(channel, key, since).catch(classify);
      } catch (error) {
        // When Slack will not let us look, a doubled card is better than a lost question.
        if (failedAs(error, "wait") || (failedAs(error, "unknown") && error.code === "unreachable")) throw error;
        return undefined;
      }
    },

    async update({ channel, id }, card, fidelity) {
      const { text, blocks } = renderMessage(card, fidelity);
      const edit = (sent: typeof blocks) =>
        client.chat.update({ channel, ts: id, text, blocks: sent, parse: "none" }).catch(classify);
      try {
        await edit(blocks);
      } catch (error) {
        if (!blocks || !failedAs(error, "card") || error.code !== "block_mismatch") throw error;
        await edit(withRichText(blocks));
      }
    },

    async probe(place) {
      if (!place || isUser(place)) {
        await client.auth.test().catch(classify);
        return;
      }
      const { channel } = await client.conversations.info({ channel: place }).catch(classify);
      if (channel?.is_archived) throw slackFailure("is_archived");
      if (channel?.is_member === false) throw slackFailure("not_in_channel");
    },
  };
}

/** Slack shows a picture in the thread as a picture, and the start of a text file under its name. */
function slackUpload(client: webApi.WebClient): PlatformClient["upload"] {
  return async ({ channel, id }, { name, bytes }) => {
    const file = { file: bytes, filename: name, title: name };
    await client.filesUploadV2({ ...file, channel_id: channel, thread_ts: id }).catch((error: unknown) => {
      const lacksScope = error instanceof webApi.WebAPIPlatformError && error.data.error === "missing_scope";
      if (!lacksScope) classify(error);
      const fix = `Add the scope ${FILE_SCOPE} to the Slack app, and reinstall it.`;
      throw new ChatFailure("app", "missing_scope", "Slack said missing_scope.", { fix });
    });
  };
}

const FILE_SCOPE = "files:write";
export const SCOPES = [
  "chat:write",
  "commands",
  "channels:read",
  "groups:read",
  "channels:history",
  "groups:history",
  "im:history",
  "im:write",
  FILE_SCOPE,
];

/** The SDK's lines can hold whole payloads. Every failure that matters reaches our own log by another way. */
const ignore = () => {};
const silent: BoltLogger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

async function tokenChecks(client: webApi.WebClient): Promise<Check[]> {
  try {
    const auth = await client.auth.test().catch(classify);
    const granted = auth.response_metadata?.scopes ?? SCOPES;
    const missing = SCOPES.filter((scope) => !granted.includes(scope));
    return [
      passed("Slack token", `Accepted by ${auth.team ?? "the workspace"}.`),
      scopesCheck("Slack scopes", missing, FILE_SCOPE, "Add them under OAuth & Permissions, then reinstall the app."),
    ];
  } catch (error) {
    return [failed("Slack token", error)];
  }
}

export function createSlack(settings: SlackSettings, handle: InteractionHandler, log: Logger): PlatformClient {
  // The SDK's own retries can post twice, and its wait after a 429 holds up every other call.
  const clientOptions = {
    ...(settings.apiUrl && { slackApiUrl: settings.apiUrl }),
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: 10_000,
    logger: silent,
  };
  const client = new webApi.WebClient(settings.botToken, clientOptions);
  const app = new App({
    // Given a token instead, Bolt tests it at once, and one failure breaks every later press.
    authorize: async () => ({ botToken: settings.botToken }),
    receiver: { init: ignore, start: async () => {}, stop: async () => {} },
    convoStore: false,
    ignoreSelf: false,
    clientOptions: { ...clientOptions },
    logger: silent,
  });
  app.error(async (error) => log.warn({ cause: error.message }, "a Slack interaction could not be answered"));
  addListeners(app, client, handle);

  let socket: Connection | undefined;
  const socketFix = "Turn on Socket Mode, and put an app-level token with connections:write in SLACK_APP_TOKEN.";
  return {
    ...slackMessages(client),
    upload: slackUpload(new webApi.WebClient(settings.botToken, { ...clientOptions, timeout: UPLOAD_TIMEOUT_MS })),
    checks: async () => [...(await tokenChecks(client)), ...(socket ? [socket.check(socketFix)] : [])],
    receive: (callback) => receive(app, settings.signingSecret, callback, log),
    listen() {
      if (!settings.appToken) return;
      socket ??= keepConnected("Slack Socket Mode", socketSession(app, settings.appToken, clientOptions, silent), log);
    },
    close: async () => socket?.stop(),
  };
}
