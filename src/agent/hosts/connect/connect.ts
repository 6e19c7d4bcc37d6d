import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { delimiter, join } from "node:path";
import { type Client, createClient } from "../../../client/client.ts";
import { isLoopgateError } from "../../../shared/errors.ts";
import { type Cli, usageError } from "../../cli/command.ts";
import { connectionsIn, type HostConnection, saveConnections, setting } from "../../cli/identity.ts";
import { forgetTurn, soleGoal } from "../../cli/session.ts";
import { rememberAuthority } from "../hooks/answers.ts";
import type { ConnectSetup } from "../host.ts";
import type { HostWith } from "../index.ts";
import { type FileChange, planConnect, planUndo, recordOf, writeChanges } from "./files.ts";

export interface ConnectOptions {
  host: HostWith<"connect">;
  goal?: string;
  agent?: string;
  capabilities: string[];
  rotate: boolean;
  dryRun: boolean;
}

export interface Connected {
  agent: string | null;
  goal: string | null;
  changes: FileChange[];
}

/** `loopgate` where that is installed, so that the files suit a teammate too; else this very copy. */
export function setupOf(cli: Cli): ConnectSetup {
  // npm and npx put these folders on the PATH only while they run.
  const lasting = (cli.env.PATH ?? "").split(delimiter).filter((folder) => folder && !folder.includes("node_modules"));
  return {
    folder: cli.cwd,
    program: lasting.some((folder) => existsSync(join(folder, "loopgate"))) ? ["loopgate"] : cli.self,
  };
}

export async function connect(cli: Cli, request: ConnectOptions): Promise<Connected> {
  const host = request.host.name;
  const changes = planConnect(cli.cwd, request.host.connect.edits(setupOf(cli)));
  const saved = connectionsIn(cli.env, cli.cwd);
  const earlier = saved.find((one) => one.host === host);

  const client = cli.client("operator");
  const { caller } = await client.call("caller.get", {});
  const named = request.goal ?? setting(cli.env, "LOOPGATE_GOAL") ?? earlier?.goal ?? (await soleGoal(client));
  const { goal } = await client.call("goal.get", { goal: named });
  // Someone who was handed an agent's token has nothing to register.
  const handed = caller.kind === "agent";
  const agent = handed
    ? caller.id
    : (request.agent?.trim().toLowerCase() ?? earlier?.agent ?? defaultName(host, cli.cwd));
  if (request.dryRun) return { agent, goal: goal.id, changes };

  const kept = handed ? cli.identity("operator") : await stillValid(saved, client.url, agent);
  if (kept && !handed && earlier?.goal !== goal.id)
    await client.call("member.set", { goal: goal.id, agent, role: "member" });
  const oursAlready = agent === defaultName(host, cli.cwd) || agent === earlier?.agent;
  const token = kept?.token ?? (await register(client, agent, goal.id, request.rotate || oursAlready));

  if (!handed && request.capabilities.length > 0)
    await client.call("agent.update", { agent, capabilities: request.capabilities });

  const connection: HostConnection = {
    host,
    agent,
    goal: goal.id,
    url: client.url,
    token,
    handed,
    changed: recordOf(changes, earlier?.changed),
  };
  saveConnections(cli.env, cli.cwd, [...saved.filter((one) => one !== earlier), connection]);
  if (earlier && earlier.goal !== goal.id) forgetTurn(cli, connection, earlier.goal);
  rememberAuthority(cli.env, client.url, goal);
  writeChanges(cli.cwd, changes);
  return { agent, goal: goal.id, changes };
}

export async function disconnect(cli: Cli, { host, dryRun }: ConnectOptions): Promise<Connected> {
  const saved = connectionsIn(cli.env, cli.cwd);
  const connection = saved.find((one) => one.host === host.name);
  const others = saved.filter((one) => one !== connection);
  const edits = host.connect.edits(setupOf(cli)).filter(({ file }) => file !== "AGENTS.md" || others.length === 0);
  const changes = planUndo(cli.cwd, edits, connection?.changed ?? {});
  if (!dryRun) {
    writeChanges(cli.cwd, changes);
    if (connection && !connection.handed && !others.some((one) => one.agent === connection.agent))
      await revoke(cli, connection);
    saveConnections(cli.env, cli.cwd, others);
  }
  return { agent: connection?.agent ?? null, goal: connection?.goal ?? null, changes };
}

/** Stable for one machine and folder, and different for a teammate's: an agent has one open turn at a time. */
function defaultName(host: string, folder: string): string {
  return `${host}-${createHash("sha256").update(`${hostname()}\0${folder}`).digest("hex").slice(0, 6)}`;
}

/** The saved connection, if the service still takes its token. */
async function stillValid(saved: HostConnection[], url: string, agent: string): Promise<HostConnection | undefined> {
  const connection = saved.find((one) => one.agent === agent && one.url === url);
  if (!connection) return undefined;
  try {
    await createClient({ ...connection, retries: 2 }).call("caller.get", {});
    return connection;
  } catch (error) {
    if (isLoopgateError(error, "unauthenticated")) return undefined;
    throw error;
  }
}

/** Registers the agent and returns its token. Taking over an existing agent cuts off its other copies, so it is asked for. */
async function register(owner: Client, agent: string, goal: string, rotate: boolean): Promise<string> {
  try {
    const { token } = await owner.call("agent.register", { id: agent, goals: [goal] });
    // A reply that was lost and replayed has no secret in it.
    if (token) return token;
  } catch (error) {
    if (!isLoopgateError(error, "already_exists")) throw error;
    if (!rotate) {
      throw usageError(
        `The agent ${agent} exists. Choose another name with --agent, or take it over with --rotate, which ends its old token.`,
      );
    }
  }
  const { token } = await owner.call("token.rotate", { agent });
  await owner.call("member.set", { goal, agent, role: "member" });
  if (!token) throw new Error(`The new token of ${agent} was lost on the way. Run this again with --rotate.`);
  return token;
}

/** Ends the token, unless it is ended already. With the service down, the undo goes on and says what is left. */
async function revoke(cli: Cli, connection: HostConnection): Promise<void> {
  try {
    await createClient({ ...connection, retries: 1 }).call("token.revoke", { agent: connection.agent });
  } catch (error) {
    if (isLoopgateError(error, "unauthenticated")) return;
    cli.warn(`The token could not be revoked. Later, run: loopgate token revoke --agent ${connection.agent}`);
  }
}
