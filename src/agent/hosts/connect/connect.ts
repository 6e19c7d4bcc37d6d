import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { delimiter, join } from "node:path";
import type { Cli } from "../../cli/command.ts";
import { type Connection, connectionsIn, saveConnections } from "../../cli/connections.ts";
import { setting } from "../../cli/identity.ts";
import { forgetTurn } from "../../cli/memory.ts";
import { soleGoal } from "../../cli/session.ts";
import { rememberAuthority } from "../hooks/shell.ts";
import type { ConnectSetup } from "../host.ts";
import type { HostWith } from "../index.ts";
import { type Change, planConnect, planUndo, recordOf, writeChanges } from "./files.ts";
import { joinGoal, register, revoke, stillValid } from "./register.ts";

export interface Wish {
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
  changes: Change[];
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

export async function connect(cli: Cli, wish: Wish): Promise<Connected> {
  const host = wish.host.name;
  const changes = planConnect(cli.cwd, wish.host.connect.edits(setupOf(cli)));
  const saved = connectionsIn(cli.env, cli.cwd);
  const earlier = saved.find((one) => one.host === host);

  const client = cli.client("operator");
  const { caller } = await client.call("caller.get", {});
  const named = wish.goal ?? setting(cli.env, "LOOPGATE_GOAL") ?? earlier?.goal ?? (await soleGoal(client));
  const { goal } = await client.call("goal.get", { goal: named });
  // Someone who was handed an agent's token has nothing to register.
  const handed = caller.kind === "agent";
  const agent = handed ? caller.id : (wish.agent?.trim().toLowerCase() ?? earlier?.agent ?? defaultName(host, cli.cwd));
  if (wish.dryRun) return { agent, goal: goal.id, changes };

  const joining = { agent, goal: goal.id };
  const kept = handed ? cli.identity("operator") : await stillValid(saved, client.url, joining);
  if (kept && !handed && earlier?.goal !== goal.id) await joinGoal(client, agent, goal.id);
  const oursAlready = agent === defaultName(host, cli.cwd) || agent === earlier?.agent;
  const token = kept?.token ?? (await register(client, joining, wish.rotate || oursAlready));

  if (!handed && wish.capabilities.length > 0)
    await client.call("agent.update", { agent, capabilities: wish.capabilities });

  const connection: Connection = {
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

export async function disconnect(cli: Cli, { host, dryRun }: Wish): Promise<Connected> {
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
