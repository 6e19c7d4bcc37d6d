import type { Env } from "../../../shared/env-file.ts";
import { StartupError } from "../../../shared/startup-error.ts";

/** Blank counts as unset, as `NAME=` does in a copied `.env.example`. */
export const text = (env: Env, name: string): string | undefined => env[name]?.trim() || undefined;

/** A credential. Messages never repeat it. */
export function secret(env: Env, name: string): string | undefined {
  const value = text(env, name);
  if (value && !/^[!-~]+$/.test(value)) {
    throw new StartupError(`${name} has a space or a character outside ASCII in it. Copy it again.`);
  }
  return value;
}

export function wholeNumber(env: Env, name: string, max: number): number | undefined {
  const value = text(env, name);
  if (value === undefined) return undefined;
  if (!/^\d+$/.test(value) || Number(value) > max) {
    throw new StartupError(
      `${name} is ${JSON.stringify(value)}. Set it to a whole number from 0 to ${max}, in digits only.`,
    );
  }
  return Number(value);
}

export function oneOf<const T extends string>(env: Env, name: string, choices: readonly T[]): T | undefined {
  const value = text(env, name);
  if (value === undefined) return undefined;
  const choice = choices.find((candidate) => candidate === value.toLowerCase());
  if (!choice) throw new StartupError(`${name} is ${JSON.stringify(value)}. Set it to one of: ${choices.join(", ")}.`);
  return choice;
}

/** A URL may hold a password, so messages never repeat it. */
export function url(env: Env, name: string, schemes: string[]): string | undefined {
  const value = text(env, name)?.replace(/^\w+:/, (scheme) => scheme.toLowerCase());
  if (value === undefined) return undefined;
  const starts = schemes.map((scheme) => `${scheme}://`);
  if (!starts.some((start) => value.startsWith(start))) {
    throw new StartupError(`${name} must start with ${starts.join(" or ")}.`);
  }
  // Postgres leaves the host out for a Unix socket: postgres://user@/name?host=/run/postgresql.
  if (!URL.canParse(value.replace("@/", "@host/"))) {
    throw new StartupError(`${name} is not a valid URL. Check its host and port, and percent-encode any password.`);
  }
  return value;
}

/** An address that paths are added to. It ends without a slash. */
export function baseUrl(env: Env, name: string): string | undefined {
  const value = url(env, name, ["https", "http"]);
  if (value === undefined) return undefined;
  const { origin, pathname, search, hash, username } = new URL(value);
  if (search || hash || username)
    throw new StartupError(`${name} must have no query, fragment or user name. Remove it.`);
  return origin + pathname.replace(/\/+$/, "");
}

/** Refuses any of `others` that is set without `name`. */
export function requireWith(env: Env, name: string, others: string[]): void {
  const other = others.find((candidate) => text(env, candidate));
  if (other && !text(env, name))
    throw new StartupError(`${name} is missing, though ${other} is set. Set it, or unset ${other}.`);
}
