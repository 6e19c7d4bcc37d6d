import { baseUrl, requireWith, secret, text, wholeNumber } from "../../core/runtime/settings/values.ts";
import type { Env } from "../../shared/env-file.ts";
import { StartupError } from "../../shared/startup-error.ts";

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
