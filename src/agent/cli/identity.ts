import { existsSync, readFileSync } from "node:fs";
import { adminTokenPath, dataDir } from "../../shared/data-dir.ts";
import { LoopgateError } from "../../shared/errors.ts";
import type { Terminal } from "./command.ts";
import { type Connection, connectionsAround } from "./connections.ts";

/**
 * How far a command may look for a token when `LOOPGATE_TOKEN` is not set.
 * `agent`: the folder's connection, never the admin's token.
 * `member`: the folder's connection or, only in a folder that has none, the admin's token.
 * `operator`: the admin's token.
 */
export type Role = "agent" | "member" | "operator";

export interface Identity {
  url: string;
  token: string;
  /** Set when the token is that of the folder's connection. */
  connection?: Connection;
}

export interface Wanted {
  role: Role;
  /** `--admin`. */
  admin?: boolean;
  /** `--agent-id`. */
  agent?: string;
  /** Set in what `connect` writes, where several hosts may share a folder. */
  host?: string;
}

export interface Place extends Pick<Terminal, "env" | "cwd"> {
  /** The folder's `.env`. Its `LOOPGATE_URL`, `HOST` and `PORT` are only here, because not every token may go there. */
  dotEnv?: {
    lines: Terminal["env"];
    /** A service reads this file, so its `HOST` and `PORT` are Loopgate's and not a web project's. */
    isServices: boolean;
  };
}

type TokenName = "LOOPGATE_TOKEN" | "LOOPGATE_ADMIN_TOKEN";

/** What the CLI takes from a `.env`. The folder may be any project's, and under the runner an agent writes in it. */
export function withDotEnv(env: Place["env"], lines: Place["env"], isServices: boolean): Omit<Place, "cwd"> {
  if (setting(env, "LOOPGATE_TURN")) return { env };
  // Only a runner can say that a command is in a turn: the hooks stand back when it does.
  const ours = Object.entries(lines).filter(([name]) => /^LOOPGATE_(?!(URL|TURN)$)/.test(name));
  return { env: { ...Object.fromEntries(ours), ...env }, dotEnv: { lines, isServices } };
}

/** A host leaves `${NAME}` in place when the variable is unset. */
export function setting(env: Place["env"], name: string): string | undefined {
  const value = env[name]?.trim();
  return value && !value.startsWith("${") ? value : undefined;
}

export function identify(place: Place, wanted: Wanted): Identity {
  const { env } = place;
  const token = setting(env, "LOOPGATE_TOKEN");
  if (setting(env, "LOOPGATE_TURN")) {
    if (wanted.admin) throw noToken("A runner's command cannot use --admin.");
    if (token) return withAddress(place, "LOOPGATE_TOKEN", token);
    throw noToken("No token: a runner's command may use only the LOOPGATE_TOKEN that the runner gave it.");
  }
  if (wanted.admin) return adminIdentity(place);
  const agent = (wanted.agent ?? setting(env, "LOOPGATE_AGENT"))?.trim().toLowerCase();
  const host = wanted.host ?? setting(env, "LOOPGATE_HOST");
  // The shell's token may be an owner's, so a named agent's or host's connection comes first.
  if (token && !(host || agent)) return withAddress(place, "LOOPGATE_TOKEN", token);

  const saved = connectionsAround({ env, cwd: setting(env, "LOOPGATE_FOLDER") ?? place.cwd });
  const matching = saved.filter((one) => (agent ? one.agent === agent : !host || one.host === host));
  if (wanted.role === "operator" && !agent && !host) return adminIdentity(place);
  if (matching.length > 0) return onlyOne(matching);
  if (token) return withAddress(place, "LOOPGATE_TOKEN", token);
  if (wanted.role === "member" && !agent && !host) return adminIdentity(place);
  throw noToken(
    `No token${agent ? ` for ${agent}` : ""} here. Set LOOPGATE_TOKEN or, for an agent, run \`loopgate connect <host>\`.`,
  );
}

/** The saved address goes with the saved token: a project's `.env` must not be able to send it elsewhere. */
function onlyOne(connections: Connection[]): Identity {
  const agents = [...new Set(connections.map((one) => one.agent))];
  const [first] = connections;
  if (first && agents.length === 1) return { url: first.url, token: first.token, connection: first };
  throw noToken(`Several agents are connected here (${agents.join(", ")}). Choose with --agent-id or LOOPGATE_AGENT.`);
}

function adminIdentity(place: Place): Identity {
  const token = setting(place.env, "LOOPGATE_ADMIN_TOKEN");
  if (token) return withAddress(place, "LOOPGATE_ADMIN_TOKEN", token);
  const address = addressOf(place, false);
  const file = adminTokenPath(dataDir(place.env));
  // The data folder's token is for the service on this machine.
  if (isLoopback(address.url) && address.suitsAnyToken && existsSync(file))
    return { url: address.url, token: readFileSync(file, "utf8").trim() };
  throw noToken(`No token for ${address.url}. Set LOOPGATE_TOKEN, or LOOPGATE_ADMIN_TOKEN to act as the admin.`);
}

/** A token goes only to the address that it came with. */
function withAddress(place: Place, name: TokenName, token: string): Identity {
  const isFromFile = setting(place.dotEnv?.lines ?? {}, name) === token;
  // The admin's token is a setting of the service, so a `PORT` beside it is the service's too.
  const { url, suitsAnyToken, suitsFilesToken } = addressOf(place, isFromFile && name === "LOOPGATE_ADMIN_TOKEN");
  if (suitsAnyToken || (isFromFile && suitsFilesToken)) return { url, token };
  throw noToken(
    `This folder's .env names ${url}, which ${name} did not come with. If that is your Loopgate service, set LOOPGATE_URL where ${name} is set.`,
  );
}

/** The environment wins over the `.env`, also with a variable that is set to nothing. */
function addressOf({ env, dotEnv }: Place, trustPort: boolean) {
  const { lines = {}, isServices = false } = dotEnv ?? {};
  const { LOOPGATE_URL, HOST, PORT } = lines;
  const all = { LOOPGATE_URL, ...(isServices || trustPort ? { HOST, PORT } : {}), ...env };
  const url = serviceUrl(all);
  const isProjectsPort = !isServices && !trustPort && Number(parsed(url)?.port || 80) === Number(PORT);
  return {
    url,
    suitsAnyToken: url === serviceUrl(env) || (isLoopback(url) && !isProjectsPort),
    suitsFilesToken: isServices || setting(all, "LOOPGATE_URL") !== undefined,
  };
}

function serviceUrl(env: Place["env"]): string {
  const listening = (setting(env, "HOST") ?? "127.0.0.1").replace(/^\[(.*)\]$/, "$1");
  const host = ["0.0.0.0", "::"].includes(listening) ? "127.0.0.1" : listening;
  const port = setting(env, "PORT") ?? "7420";
  return setting(env, "LOOPGATE_URL") ?? `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

const parsed = (url: string) => (URL.canParse(url) ? new URL(url) : null);

/** Parsed as the client will parse it: `http://127.0.0.1:80@example.com` is not this machine. */
function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(parsed(url)?.hostname ?? "");
}

function noToken(message: string): LoopgateError {
  return new LoopgateError("unauthenticated", message, 401);
}
