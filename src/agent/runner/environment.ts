import { stripVTControlCharacters } from "node:util";

type Env = Record<string, string | undefined>;

/** All of Loopgate's own settings go, and the few that the command needs are set again. */
const SERVICE_SETTINGS =
  /^(LOOPGATE_\w+|SLACK_\w+|LARK_\w+|DATABASE_URL|REDIS_URL|GITHUB_WEBHOOK_SECRET|POSTGRES_PASSWORD|PGPASSWORD)$/i;
const SECRET_NAME = /TOKEN|SECRET|PASSWORD|CREDENTIAL|_KEY/i;

export function commandEnvironment(inherited: Env, turn: Env): Env {
  return { ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !SERVICE_SETTINGS.test(name))), ...turn };
}

/** The end of a command's output, fit for a handoff, which people read in chat: no secrets and no control characters. */
export function quotable(output: string, env: Env, limit: number): string {
  const secrets = Object.entries(env).flatMap(([name, value]) =>
    SECRET_NAME.test(name) && value && value.length >= 8 ? [value] : [],
  );
  const text = secrets
    .reduce((so, secret) => so.replaceAll(secret, "[secret]"), stripVTControlCharacters(output))
    .replace(/(:\/\/)[^\s/@]+@/g, "$1[secret]@")
    .replace(/[^\P{Cc}\n\t]|\p{Cs}/gu, "");
  const characters = [...text.trim()];
  return characters.length > limit ? `…${characters.slice(1 - limit).join("")}` : characters.join("");
}
