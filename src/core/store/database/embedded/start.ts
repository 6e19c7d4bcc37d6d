import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import postgres from "postgres";
import type { Server } from "../server.ts";
import { createBridge } from "./bridge.ts";
import { lockFolder } from "./folder-lock.ts";
import { startUpkeep } from "./upkeep.ts";

/** Starts Postgres inside this process, on `database` in the data folder. */
export async function startEmbedded(dataDir: string): Promise<Server> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  const unlock = await lockFolder(dataDir);
  try {
    const server = await serveEmbedded(await openFolder(dataDir));
    return { ...server, stop: () => server.stop().finally(unlock) };
  } catch (error) {
    await unlock();
    throw error;
  }
}

/** A first start that is interrupted leaves half a database, which the marker tells from a whole one. */
async function openFolder(dataDir: string): Promise<PGlite> {
  const folder = join(dataDir, "database");
  const marker = join(dataDir, "database.unfinished");
  if (existsSync(marker)) await rm(folder, { recursive: true, force: true });
  if (!existsSync(folder)) await writeFile(marker, "");
  const pglite = await PGlite.create(folder);
  await rm(marker, { force: true });
  return pglite;
}

export async function serveEmbedded(pglite: PGlite): Promise<Server> {
  await pglite.exec("set timezone = 'UTC'");
  const bridge = createBridge(pglite);
  // Spelled out, so that no PG* variable in the environment has a say.
  const address = { host: "embedded", user: "postgres", database: "postgres", ssl: false };
  const connect: Server["connect"] = (options) => postgres({ ...options, ...address, socket: bridge.connect });
  const stopUpkeep = startUpkeep(connect({ max: 1, fetch_types: false, onnotice: () => {} }));
  return {
    connect,
    poolConfig: { ...address, stream: bridge.connect },
    async stop() {
      stopUpkeep();
      bridge.close();
      await pglite.close();
    },
  };
}
