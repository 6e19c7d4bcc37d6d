import type { Env } from "../../../shared/env-file.ts";
import { StartupError } from "../../../shared/startup-error.ts";
import { baseUrl, secret, text, wholeNumber } from "./values.ts";

export interface SlackSettings {
  botToken: string;
  /** Set whenever `appToken` is not. */
  signingSecret: string | undefined;
  /** With it, Socket Mode. */
  appToken: string | undefined;
  /** Ends with a slash. */
  apiUrl: string | undefined;
}

export interface LarkSettings {
  appId: string;
  appSecret: string;
  /** Without it, the long connection. */
  verificationToken: string | undefined;
  /** Set whenever `verificationToken` is. */
  encryptKey: string | undefined;
  /** `lark`, `feishu`, or a URL with no slash at its end. */
  domain: string;
  /** API calls a month. */
  monthlyBudget: number | undefined;
}

function requireWith(env: Env, name: string, others: string[]): void {
  const other = others.find((candidate) => text(env, candidate));
  if (other && !text(env, name))
    throw new StartupError(`${name} is missing, though ${other} is set. Set it, or unset ${other}.`);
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

export function readLark(env: Env): LarkSettings | undefined {
  requireWith(env, "LARK_APP_ID", ["LARK_APP_SECRET", "LARK_VERIFICATION_TOKEN", "LARK_ENCRYPT_KEY"]);
  requireWith(env, "LARK_APP_SECRET", ["LARK_APP_ID"]);
  const appId = secret(env, "LARK_APP_ID");
  const appSecret = secret(env, "LARK_APP_SECRET");
  const verificationToken = secret(env, "LARK_VERIFICATION_TOKEN");
  const encryptKey = text(env, "LARK_ENCRYPT_KEY");
  if (!appId || !appSecret) return undefined;
  if (verificationToken && !encryptKey) {
    throw new StartupError(
      "LARK_ENCRYPT_KEY is missing, and Lark signs no callback without one. Set it, or unset LARK_VERIFICATION_TOKEN to use the long connection.",
    );
  }
  const monthlyBudget = wholeNumber(env, "LARK_MONTHLY_BUDGET", 1_000_000_000);
  return { appId, appSecret, verificationToken, encryptKey, domain: larkDomain(env), monthlyBudget };
}

function larkDomain(env: Env): string {
  const name = text(env, "LARK_DOMAIN")?.toLowerCase() ?? "lark";
  const domain = name.includes("://")
    ? baseUrl(env, "LARK_DOMAIN")
    : ["lark", "feishu"].find((known) => known === name);
  if (!domain) throw new StartupError(`LARK_DOMAIN is ${JSON.stringify(name)}. Set it to lark, feishu or a URL.`);
  return domain;
}
