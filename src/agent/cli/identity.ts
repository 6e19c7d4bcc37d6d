/** Chooses the token that a command uses, and the address that it may be sent to. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { adminTokenPath, dataDir, type Env } from "../../shared/environment.ts";
import { LoopgateError } from "../../shared/errors.ts";
import { folderAndParents, type ProcessContext, readRecord, recordPath, writeRecord } from "./private-files.ts";

/** What `loopgate connect` saved for one host in one folder. */
export interface HostConnection {
  host: string;
  agent: string;
  goal: string;
  url: string;
  token: string;
  /** The token was given to `connect`, not made by it, so an undo leaves it valid. */
  handed: boolean;
  /** Each file before (null: absent) and after `connect` changed it, so that an undo can be exact. */
  changed: Record<string, { before: string | null; after: string }>;
}

export function connectionsIn(env: Env, folder: string): HostConnection[] {
  return readRecord<HostConnection[]>(recordPath(env, "connections", folder)) ?? [];
}

/** Those of the nearest connected folder, at or above this one. */
export function connectionsAround({ env, cwd }: ProcessContext): HostConnection[] {
  for (const folder of folderAndParents(cwd)) {
    const connections = connectionsIn(env, folder);
    if (connections.length > 0) return connections;
  }
  return [];
}

export function saveConnections(env: Env, folder: string, connections: HostConnection[]): void {
  const path = recordPath(env, "connections", folder);
  if (connections.length > 0) writeRecord(path, connections);
  else rmSync(path, { force: true });
}

/**
 * How far a command may look for a token when `LOOPGATE_TOKEN` is not set.
 * `agent`: the folder's connection, never the admin's token.
 * `member`: the folder's connection or, only in a folder that has none, the admin's token.
 * `operator`: the admin's token.
 */
export type TokenSearch = "agent" | "member" | "operator";

export interface Identity {
  url: string;
  token: string;
  /** Set when the token is that of the folder's connection. */
  connection?: HostConnection;
}

export interface IdentityChoice {
  search: TokenSearch;
  /** `--admin`. */
  admin?: boolean;
  /** `--agent-id`. */
  agent?: string;
  /** Set in what `connect` writes, where several hosts may share a folder. */
  host?: string;
}

export interface CallerContext extends ProcessContext {
  /** The folder's `.env`. Its `LOOPGATE_URL`, `HOST` and `PORT` are only here, because not every token may go there. */
  dotEnv?: {
    lines: Env;
    /** A service reads this file, so its `HOST` and `PORT` are Loopgate's and not a web project's. */
    isServices: boolean;
  };
}

type TokenName = "LOOPGATE_TOKEN" | "LOOPGATE_ADMIN_TOKEN";

/** What the CLI takes from a `.env`. The folder may be any project's, and under the runner an agent writes in it. */
export function withDotEnv(env: Env, lines: Env, isServices: boolean): Omit<CallerContext, "cwd"> {
  if (setting(env, "LOOPGATE_TURN")) return { env };
  // Only a runner can say that a command is in a turn: the hooks stand back when it does.
  const ours = Object.entries(lines).filter(([name]) => /^LOOPGATE_(?!(URL|TURN)$)/.test(name));
  return { env: { ...Object.fromEntries(ours), ...env }, dotEnv: { lines, isServices } };
}

/** A host leaves `${NAME}` in place when the variable is unset. */
export function setting(env: Env, name: string): string | undefined {
  const value = env[name]?.trim();
  return value && !value.startsWith("${") ? value : undefined;
}

export function identify(context: CallerContext, choice: IdentityChoice): Identity {
  const { env } = context;
  const token = setting(env, "LOOPGATE_TOKEN");
  if (setting(env, "LOOPGATE_TURN")) {
    if (choice.admin) throw noToken("A runner's command cannot use --admin.");
    if (token) return withAddress(context, "LOOPGATE_TOKEN", token);
    throw noToken("No token: a runner's command may use only the LOOPGATE_TOKEN that the runner gave it.");
  }
  if (choice.admin) return adminIdentity(context);
  const agent = (choice.agent ?? setting(env, "LOOPGATE_AGENT"))?.trim().toLowerCase();
  const host = choice.host ?? setting(env, "LOOPGATE_HOST");
  // The shell's token may be an owner's, so a named agent's or host's connection comes first.
  if (token && !(host || agent)) return withAddress(context, "LOOPGATE_TOKEN", token);

  const saved = connectionsAround({ env, cwd: setting(env, "LOOPGATE_FOLDER") ?? context.cwd });
  const matching = saved.filter((one) => (agent ? one.agent === agent : !host || one.host === host));
  if (choice.search === "operator" && !agent && !host) return adminIdentity(context);
  if (matching.length > 0) return onlyOne(matching);
  if (token) return withAddress(context, "LOOPGATE_TOKEN", token);
  if (choice.search === "member" && !agent && !host) return adminIdentity(context);
  throw noToken(
    `No token${agent ? ` for ${agent}` : ""} here. Set LOOPGATE_TOKEN or, for an agent, run \`loopgate connect <host>\`.`,
  );
}

/** The saved address goes with the saved token: a project's `.env` must not be able to send it elsewhere. */
function onlyOne(connections: HostConnection[]): Identity {
  const agents = [...new Set(connections.map((one) => one.agent))];
  const [first] = connections;
  if (first && agents.length === 1) return { url: first.url, token: first.token, connection: first };
  throw noToken(`Several agents are connected here (${agents.join(", ")}). Choose with --agent-id or LOOPGATE_AGENT.`);
}

function adminIdentity(context: CallerContext): Identity {
  const token = setting(context.env, "LOOPGATE_ADMIN_TOKEN");
  if (token) return withAddress(context, "LOOPGATE_ADMIN_TOKEN", token);
  const address = addressOf(context, false);
  const file = adminTokenPath(dataDir(context.env));
  // The data folder's token is for the service on this machine.
  if (isLoopback(address.url) && address.suitsAnyToken && existsSync(file))
    return { url: address.url, token: readFileSync(file, "utf8").trim() };
  throw noToken(`No token for ${address.url}. Set LOOPGATE_TOKEN, or LOOPGATE_ADMIN_TOKEN to act as the admin.`);
}

/** A token goes only to the address that it came with. */
function withAddress(context: CallerContext, name: TokenName, token: string): Identity {
  const isFromFile = setting(context.dotEnv?.lines ?? {}, name) === token;
  // The admin's token is a setting of the service, so a `PORT` beside it is the service's too.
  const { url, suitsAnyToken, suitsFilesToken } = addressOf(context, isFromFile && name === "LOOPGATE_ADMIN_TOKEN");
  if (suitsAnyToken || (isFromFile && suitsFilesToken)) return { url, token };
  throw noToken(
    `This folder's .env names ${url}, which ${name} did not come with. If that is your Loopgate service, set LOOPGATE_URL where ${name} is set.`,
  );
}

/** The environment wins over the `.env`, also with a variable that is set to nothing. */
function addressOf({ env, dotEnv }: CallerContext, trustPort: boolean) {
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

function serviceUrl(env: Env): string {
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
