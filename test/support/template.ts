import { rm } from "node:fs/promises";
import { join } from "node:path";
import { fingerprint } from "../../scripts/fingerprint.ts";
import { postgresBroker } from "../../src/core/runtime/queue/broker.ts";
import { openDatabase } from "../../src/core/store/database/open.ts";
import { cachedFolder } from "./cache.ts";

/** Applies our migrations and BullMQ's, so that copies start at once. */
export async function makeTemplate(where: { url: string } | { dataDir: string }): Promise<void> {
  const database = await openDatabase(where);
  const broker = await postgresBroker(database, () => {});
  await broker.close();
  await database.close();
}

/** The folders of Postgres's own two template databases. Nothing opens them, and they are half of the files to copy. */
const UNUSED = ["1", "4"];

export const embeddedTemplate = (): Promise<string> =>
  cachedFolder(`embedded-${fingerprint("prisma/migrations", "package-lock.json")}`, async (dataDir) => {
    await makeTemplate({ dataDir });
    for (const oid of UNUSED) await rm(join(dataDir, "database", "base", oid), { recursive: true });
  });
