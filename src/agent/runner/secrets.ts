/** Keeps the service's secrets from the agent, and the agent's secrets from all that the runner stores. */

import { stripVTControlCharacters } from "node:util";
import type { Env } from "../../shared/environment.ts";
import { shorten } from "../../shared/text.ts";
import { MASK } from "../git/diff.ts";
import { withoutRepository } from "../git/git.ts";

/** All of Loopgate's own settings go, and the few that the command needs are set again. */
const SERVICE_SETTINGS =
  /^(LOOPGATE_\w+|SLACK_\w+|LARK_\w+|DATABASE_URL|REDIS_URL|GITHUB_WEBHOOK_SECRET|POSTGRES_PASSWORD|PGPASSWORD)$/i;
/** These could push. A script that was written to use them keeps them, and a host never gets them. */
const GITHUB_SETTINGS = /^GITHUB_(TOKEN|API_URL)$/i;
/** The ways in which git and ssh get a credential from the environment. */
const PUSH_CREDENTIALS =
  /^((GITHUB|GH|GH_ENTERPRISE|GITHUB_ENTERPRISE|GITLAB|CI_JOB)_TOKEN|SSH_(AUTH_SOCK|AGENT_PID|ASKPASS)|GIT_(ASKPASS|SSH\w*|CONFIG_(PARAMETERS|COUNT|KEY_\d+|VALUE_\d+))|VSCODE_GIT_\w+)$/i;
const SECRET_NAME = /TOKEN|SECRET|PASSWORD|CREDENTIAL|_KEY/i;

/**
 * With `LOOPGATE_TURN` set, the CLI looks for no token but `LOOPGATE_TOKEN`. So a command that runs outside any turn
 * gets both, set to nothing that works.
 */
const NO_TURN = { LOOPGATE_TURN: "none", LOOPGATE_TOKEN: "none" };

interface Surroundings {
  env: Env;
  host?: object | null;
  /** Set in a process that lands changes, whose credentials are for that alone. */
  landing?: object | null;
}

export function agentEnvironment({ env, host, landing }: Surroundings, turn: Env = NO_TURN): Env {
  const hidden = [
    SERVICE_SETTINGS,
    ...(host || landing ? [GITHUB_SETTINGS] : []),
    ...(landing ? [PUSH_CREDENTIALS] : []),
  ];
  const kept = Object.entries(withoutRepository(env)).filter(([name]) => !hidden.some((names) => names.test(name)));
  // Under a driver the runner is the guard, so the hooks that `connect` wrote must not ask a second time.
  return { ...Object.fromEntries(kept), ...turn, ...(host && { LOOPGATE_GUARDED: "1" }) };
}

const KEY_FORMATS = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?:[\w+/=\s]|\\n)*(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?/,
  /\bsk-[\w-]{20,}/, // OpenAI, Anthropic and their imitators
  /\b(?:[sr]k_(?:live|test)|whsec)_[\w+/=]{16,}/, // Stripe, Standard Webhooks
  /\b(?:gh[pousr]|github_pat|npm|hf)_\w{30,}/,
  /\b(?:glpat|pypi)-[\w-]{20,}/,
  /\b(?:xox[abeprs]|xapp)-[\w-]{10,}/, // Slack
  /(?<=hooks\.slack\.com\/services\/)[\w/]{20,}/,
  /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/, // AWS
  /(?<=(?:aws_secret_access_key|AWS_SECRET_ACCESS_KEY)["' ]{0,3}[=:]["' ]{0,3})[\w+/]{40}/,
  /\b(?:AIza[\w-]{35}|ya29\.[\w-]{20,})/, // Google
  /\blg[a-z]?_[\w-]{43}/, // Loopgate
  /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}/, // JSON Web Tokens
  /(?<=\bBearer )[\w.~+/-]{20,}=*/,
  /(?<=:\/\/)[^\s/@]{1,500}(?=@)/, // a password in a URL
];
const KEYS = new RegExp(KEY_FORMATS.map(({ source }) => source).join("|"), "g");

const SHORTEST_SECRET = 8;

const secretsIn = (env: Env) =>
  Object.entries(env).flatMap(([name, value]) =>
    SECRET_NAME.test(name) && value && value.length >= SHORTEST_SECRET ? [value] : [],
  );

/** Masks well-known key formats, and the values of variables that are named like secrets. */
function maskSecrets(text: string, env: Env, mask = (_secret: string) => MASK): string {
  return secretsIn(env)
    .reduce((so, value) => so.replaceAll(value, mask), text)
    .replace(KEYS, mask);
}

/** Every line stays, with its first character. A person accepts what they see, so no code may hide behind a mask. */
export function maskDiff(diff: string, env: Env): string {
  const values = secretsIn(env)
    .flatMap((value) => value.split(/\r?\n/))
    .filter((line) => line.length >= SHORTEST_SECRET);
  const maskWord = (found: string) =>
    found.length >= SHORTEST_SECRET && /^[\w.~+/=:%!*-]+$/.test(found) ? MASK : found;
  let inKey = false;
  const maskLine = (line: string) => {
    if (/^(diff --git|index) /.test(line)) {
      inKey = false;
      return line;
    }
    let rest = values.reduce((so, value) => so.replaceAll(value, MASK), line.slice(1));
    const opens = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----/.test(line);
    inKey = opens || (inKey && !/[(){}]/.test(line));
    if (inKey) rest = rest.replace(/[A-Za-z\d+/=]{16,}|^[A-Za-z\d+/=]+\r?$/g, MASK);
    inKey &&= !line.includes("-----END ");
    return line.charAt(0) + rest.replace(KEYS, maskWord);
  };
  return diff.split("\n").map(maskLine).join("\n");
}

/** A person approves what they see, so nothing that a shell would run may hide behind a mask. */
export function maskCommand(command: string, env: Env): string {
  return maskSecrets(command, env, (secret) => (/[\s;&|$`()<>'"]/.test(secret) ? secret : MASK));
}

/** The same for every text in a tool's arguments. */
export function maskFields<Fields>(fields: Fields, env: Env): Fields {
  return JSON.parse(JSON.stringify(fields), (_name, value: unknown) =>
    typeof value === "string" ? maskSecrets(value, env) : value,
  ) as Fields;
}

/** Text that people will read in chat: no secrets, no control characters, and at most `limit` characters. */
export function quotable(output: string, env: Env, limit: number, keep: "start" | "end" = "end"): string {
  const text = maskSecrets(stripVTControlCharacters(output).replace(/[^\P{Cc}\n\t]|\p{Cs}/gu, ""), env).trim();
  if (keep === "start") return shorten(text, limit);
  const characters = [...text];
  return characters.length > limit ? `…${characters.slice(1 - limit).join("")}` : text;
}
