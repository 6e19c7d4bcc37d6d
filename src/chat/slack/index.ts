import { App, type Logger as BoltLogger, LogLevel, webApi } from "@slack/bolt";
import type { Logger } from "pino";
import { type Check, passed } from "../../core/runtime/feature.ts";
import { failed, scopesCheck } from "../check.ts";
import type { Handle, Platform } from "../platform.ts";
import { type Connection, keepConnected } from "../reconnect.ts";
import { classify } from "./failures.ts";
import { receive } from "./http.ts";
import { addListeners } from "./listeners.ts";
import { slackMessages } from "./messages.ts";
import { socketSession } from "./socket.ts";

export interface SlackSettings {
  botToken: string;
  signingSecret?: string;
  appToken?: string;
  apiUrl?: string;
}

export const SCOPES = [
  "chat:write",
  "commands",
  "channels:read",
  "groups:read",
  "channels:history",
  "groups:history",
  "im:history",
  "im:write",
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
      scopesCheck("Slack scopes", missing, "Add them under OAuth & Permissions, then reinstall the app."),
    ];
  } catch (error) {
    return [failed("Slack token", error)];
  }
}

export function createSlack(settings: SlackSettings, handle: Handle, log: Logger): Platform {
  // The SDK's own retries can post twice, and its wait after a 429 holds up every other call.
  const clientOptions = {
    ...(settings.apiUrl && { slackApiUrl: settings.apiUrl.replace(/\/?$/, "/") }),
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
    name: "slack",
    ...slackMessages(client),
    checks: async () => [...(await tokenChecks(client)), ...(socket ? [socket.check(socketFix)] : [])],
    receive: (callback) => receive(app, settings.signingSecret, callback, log),
    listen() {
      if (!settings.appToken) return;
      socket ??= keepConnected("Slack Socket Mode", socketSession(app, settings.appToken, clientOptions, silent), log);
    },
    close: async () => socket?.stop(),
  };
}
