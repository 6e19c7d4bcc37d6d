import { baseUrl, requireWith, secret } from "../../core/runtime/settings/values.ts";
import type { Env } from "../../shared/env-file.ts";
import { StartupError } from "../../shared/startup-error.ts";

export interface SlackSettings {
  botToken: string;
  /** Set whenever `appToken` is not. */
  signingSecret: string | undefined;
  /** With it, Socket Mode. */
  appToken: string | undefined;
  /** Ends with a slash. */
  apiUrl: string | undefined;
}

export function readSlack(env: Env): SlackSettings | undefined {
  requireWith(env, "SLACK_BOT_TOKEN", ["SLACK_SIGNING_SECRET", "SLACK_APP_TOKEN"]);
  const botToken = secret(env, "SLACK_BOT_TOKEN");
  const signingSecret = secret(env, "SLACK_SIGNING_SECRET");
  const appToken = secret(env, "SLACK_APP_TOKEN");
  if (!botToken) return undefined;
  if (!signingSecret && !appToken) {
    throw new StartupError(
      "SLACK_SIGNING_SECRET is missing. Set it to take Slack's callbacks over HTTP, or set SLACK_APP_TOKEN for Socket Mode.",
    );
  }
  if (botToken.startsWith("xapp-"))
    throw new StartupError("SLACK_BOT_TOKEN holds an app token. Use the one that starts with xoxb-.");
  if (appToken?.startsWith("xoxb-"))
    throw new StartupError("SLACK_APP_TOKEN holds a bot token. Use the one that starts with xapp-.");
  const apiUrl = baseUrl(env, "SLACK_API_URL");
  return { botToken, signingSecret, appToken, apiUrl: apiUrl && `${apiUrl}/` };
}
