import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import postgres from "postgres";
import { spawnService } from "../test/support/process.ts";
import { type Connection, openConnection } from "./connection.ts";

export interface Servers {
  postgres: string;
  redis: string;
}

export async function newDatabase(servers: Servers): Promise<{ url: string; sql: postgres.Sql }> {
  const name = `bench_${randomUUID().slice(0, 8)}`;
  const admin = postgres(servers.postgres, { max: 1 });
  await admin.unsafe(`create database ${name}`).finally(() => admin.end());
  const url = new URL(name, servers.postgres).href;
  return { url, sql: postgres(url, { max: 1, onnotice: () => {} }) };
}

/** The built service, with its jobs, in a process of its own and on a database of its own. */
export async function startSite(servers: Servers, env: Record<string, string> = {}) {
  const { url, sql } = await newDatabase(servers);
  const folder = await mkdtemp(join(tmpdir(), "loopgate-bench-"));
  const settings = { DATABASE_URL: url, REDIS_URL: servers.redis, LOOPGATE_DATA_DIR: folder, LOOPGATE_RATE_LIMIT: "0" };
  const service = await spawnService({ ...settings, NODE_OPTIONS: process.env.BENCH_NODE_OPTIONS ?? "", ...env });
  const connections: Connection[] = [];

  async function as(token: string | null): Promise<Connection> {
    const connection = await openConnection(service.url, token ?? "");
    connections.push(connection);
    return connection;
  }

  async function stop(): Promise<void> {
    for (const connection of connections) connection.close();
    await Promise.all([service.stop(), sql.end()]);
    await rm(folder, { recursive: true });
  }

  return {
    url: service.url,
    adminToken: service.adminToken,
    pid: service.child.pid ?? 0,
    sql,
    as,
    admin: () => as(service.adminToken),
    stop,
  };
}

export type Site = Awaited<ReturnType<typeof startSite>>;

/** Limits that are checked on every turn and never reached. */
export const ROOMY = { quota: { slots: 1e9, usd: 1e9, turn_usd: 0.05 }, ask_after_turns: 1e6 };

/** An ordinary turn's report: new evidence, a handoff and a cost. */
export function reportOf(goal: string, turn: { id: string } | null) {
  if (!turn) throw new Error(`No turn opened in ${goal}.`);
  const evidence = [{ summary: `The tests pass in ${turn.id}`, ref: "main", revision: "a1" }];
  return {
    goal,
    turn: turn.id,
    outcome: "continue" as const,
    evidence,
    handoff: { summary: "One part is done, and the next is clear." },
    usd: 0.02,
  };
}
