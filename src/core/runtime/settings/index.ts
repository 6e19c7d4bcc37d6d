import { isIP } from "node:net";
import { dataDir } from "../../../shared/data-dir.ts";
import type { Env } from "../../../shared/env-file.ts";
import { StartupError } from "../../../shared/startup-error.ts";
import { baseUrl, oneOf, secret, text, url, wholeNumber } from "./values.ts";

const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"] as const;
const CHAT_CREATORS = ["anyone", "people", "nobody"] as const;

export interface Settings {
  /** 0 takes any free port. */
  port: number;
  host: string;
  /** With no slash at its end. Unset, the service derives it once it listens. */
  publicUrl: string | undefined;
  dataDir: string;
  adminToken: string | undefined;
  databaseUrl: string | undefined;
  redisUrl: string | undefined;
  /** Calls a second per token; 0 is no limit. */
  rateLimit: number;
  logLevel: (typeof LOG_LEVELS)[number];
  /** The private hosts, addresses and CIDR ranges that wake-ups may reach, in lower case. */
  wakeAllow: string[];
  /** All that these were read from. Each chat platform reads its own settings from it. */
  env: Env;
  /** Who may create a goal from chat. */
  chatCreators: (typeof CHAT_CREATORS)[number];
  githubWebhookSecret: string | undefined;
}

/** Reads nothing but `env`: pass `withEnvFile()` to take in `.env`. Throws a `StartupError` that names the setting. */
export function readSettings(env: Env): Settings {
  const databaseUrl = url(env, "DATABASE_URL", ["postgres", "postgresql"]);
  const redisUrl = url(env, "REDIS_URL", ["redis", "rediss"]);
  if (redisUrl && !databaseUrl) {
    throw new StartupError(
      "REDIS_URL is set without DATABASE_URL. Set both, or unset REDIS_URL to use the embedded database.",
    );
  }
  if (databaseUrl && /[?&]schema=(?!public(&|$))/.test(databaseUrl)) {
    throw new StartupError(
      "DATABASE_URL names a schema, but Loopgate uses only `public`. Give it a database of its own.",
    );
  }
  return {
    port: wholeNumber(env, "PORT", 65_535) ?? 7420,
    host: host(env),
    publicUrl: baseUrl(env, "LOOPGATE_PUBLIC_URL"),
    dataDir: dataDir(env),
    adminToken: secret(env, "LOOPGATE_ADMIN_TOKEN"),
    databaseUrl,
    redisUrl,
    rateLimit: wholeNumber(env, "LOOPGATE_RATE_LIMIT", 1_000_000) ?? 100,
    logLevel: oneOf(env, "LOOPGATE_LOG_LEVEL", LOG_LEVELS) ?? "info",
    wakeAllow: wakeAllow(env),
    env,
    chatCreators: oneOf(env, "LOOPGATE_CHAT_CREATORS", CHAT_CREATORS) ?? "anyone",
    githubWebhookSecret: text(env, "GITHUB_WEBHOOK_SECRET"),
  };
}

const isHost = (value: string) => isIP(value) !== 0 || /^[\w-]+(\.[\w-]+)*$/.test(value);
const unbracket = (value: string) => value.replace(/^\[(.*)\]$/, "$1");

function host(env: Env): string {
  const value = unbracket(text(env, "HOST") ?? "127.0.0.1");
  if (!isHost(value)) {
    throw new StartupError(
      `HOST is ${JSON.stringify(value)}. Set it to an address alone, such as 127.0.0.1 or 0.0.0.0.`,
    );
  }
  return value;
}

function isRange(entry: string): boolean {
  const [, address = "", bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

function wakeAllow(env: Env): string[] {
  const entries = (
    text(env, "LOOPGATE_WAKE_ALLOW")
      ?.toLowerCase()
      .match(/[^\s,;]+/g) ?? []
  ).map(unbracket);
  const wrong = entries.find((entry) => !isHost(entry) && !isRange(entry));
  if (wrong) {
    throw new StartupError(
      `LOOPGATE_WAKE_ALLOW has ${JSON.stringify(wrong)}. List host names, addresses or ranges such as 10.0.0.0/8, with no scheme or port.`,
    );
  }
  return entries;
}
