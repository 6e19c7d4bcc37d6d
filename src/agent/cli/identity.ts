import { existsSync, readFileSync } from "node:fs";
import { LoopgateError } from "../../client/errors.ts";
import { adminTokenPath, dataDir } from "../../data-dir.ts";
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

type Place = Pick<Terminal, "env" | "cwd">;

/** A host leaves `${NAME}` in place when the variable is unset. */
export function setting(env: Place["env"], name: string): string | undefined {
  const value = env[name]?.trim();
  return value && !value.startsWith("${") ? value : undefined;
}

export function identify(place: Place, wanted: Wanted): Identity {
  const { env } = place;
  if (wanted.admin && setting(env, "LOOPGATE_TURN")) throw noToken("A runner's command cannot use --admin.");
  if (wanted.admin) return adminIdentity(place);
  const token = setting(env, "LOOPGATE_TOKEN");
  const agent = (wanted.agent ?? setting(env, "LOOPGATE_AGENT"))?.trim().toLowerCase();
  const host = wanted.host ?? setting(env, "LOOPGATE_HOST");
  // The shell's token may be an owner's, so a named agent's or host's connection comes first, except under the runner.
  if (token && (!(host || agent) || setting(env, "LOOPGATE_TURN"))) return { url: serviceUrl(env), token };

  const saved = connectionsAround({ env, cwd: setting(env, "LOOPGATE_FOLDER") ?? place.cwd });
  const matching = saved.filter((one) => (agent ? one.agent === agent : !host || one.host === host));
  if (wanted.role === "operator" && !agent && !host) return adminIdentity(place);
  if (matching.length > 0) return onlyOne(matching);
  if (token) return { url: serviceUrl(env), token };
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

function adminIdentity({ env }: Place): Identity {
  const url = serviceUrl(env);
  const token = setting(env, "LOOPGATE_ADMIN_TOKEN");
  if (token) return { url, token };
  const file = adminTokenPath(dataDir(env));
  // The data folder's token is for the service on this machine.
  const local =
    /^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$)/i.test(url) || !setting(env, "LOOPGATE_URL");
  if (local && existsSync(file)) return { url, token: readFileSync(file, "utf8").trim() };
  throw noToken(`No token for ${url}. Set LOOPGATE_TOKEN, or LOOPGATE_ADMIN_TOKEN to act as the admin.`);
}

function serviceUrl(env: Place["env"]): string {
  const listening = setting(env, "HOST") ?? "127.0.0.1";
  const host = ["0.0.0.0", "::"].includes(listening) ? "127.0.0.1" : listening;
  const port = setting(env, "PORT") ?? "7420";
  return setting(env, "LOOPGATE_URL") ?? `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

function noToken(message: string): LoopgateError {
  return new LoopgateError("unauthenticated", message, 401);
}
