/** Whether calls wait while the embedded database is vacuumed, backed up or exported. */
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../src/client/client.ts";
import { MAX_FILE_BYTES } from "../src/core/kernel/attachment.ts";
import { type Figure, longestWait, neverStalls } from "./figures.ts";
import { type Servers, startSite } from "./site.ts";

const goal = "kept";
const FILES = 8;
const TODOS = 5_000;
/** A little longer than the time between two vacuums. */
const UPKEEP_MS = 70_000;

export async function embedded(servers: Servers): Promise<Figure[]> {
  const site = await startSite(servers, { DATABASE_URL: "", REDIS_URL: "" });
  try {
    const client = createClient({ url: site.url, token: site.adminToken, goal, retries: 0 });
    await client.call("goal.create", { id: goal, objective: "Go on meanwhile" });
    const todos = Array.from({ length: 100 }, (_, n) => ({ title: `Todo ${n}` }));
    for (let added = 0; added < TODOS; added += todos.length) await client.call("todo.add-many", { todos });

    const admin = await site.admin();
    const write = () => admin.call("todo.add", { goal, title: "Meanwhile" });
    const request = (method: string, path: string) => async () => {
      const reply = await fetch(site.url + path, { method, headers: { authorization: `Bearer ${site.adminToken}` } });
      if (!reply.ok) throw new Error(await reply.text());
      await reply.body?.pipeTo(new WritableStream());
    };
    const during = async (name: string, work: () => Promise<unknown>) =>
      neverStalls(`The slowest write during ${name} (embedded)`, await longestWait(write, work));

    await write();
    const afterTodos = await during("the upkeep after 5,000 todos", () => sleep(UPKEEP_MS));
    for (let n = 0; n < FILES; n++) await client.upload({ name: "random.bin", body: randomBytes(MAX_FILE_BYTES) });
    return [
      afterTodos,
      await during("the upkeep after 200 MiB of files", () => sleep(UPKEEP_MS)),
      await during("a backup", request("POST", "/admin/backup")),
      await during("an export", request("GET", "/admin/export")),
    ];
  } finally {
    await site.stop();
  }
}
