/** What the largest file adds to the service's memory, and how soon a larger one is refused. */
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../src/client/client.ts";
import { MAX_FILE_BYTES } from "../src/core/kernel/attachment.ts";
import { type Figure, median, spread, timed } from "./figures.ts";
import { addedMegabytes, residentMegabytes } from "./processes.ts";
import { type Servers, type Site, startSite } from "./site.ts";

const MEBIBYTES = MAX_FILE_BYTES / 1024 ** 2;
/** A process keeps memory that it has once used, so each round has a new one. */
const ROUNDS = 5;
const FILES_IN_BACKUP = 8;
const STEADY_MS = 10_000;

const DATABASES = { Postgres: {}, embedded: { DATABASE_URL: "", REDIS_URL: "" } };

const clientOf = ({ url, adminToken }: Site) => createClient({ url, token: adminToken, goal: "files", retries: 0 });

async function upAndDown(site: Site, body: Buffer, uploadTimes: number[] = []): Promise<void> {
  const client = clientOf(site);
  const { id } = await timed(uploadTimes, () => client.upload({ name: "random.bin", body }));
  const hash = createHash("sha256");
  for await (const part of await client.download(id)) hash.update(part);
  if (!hash.digest().equals(createHash("sha256").update(body).digest())) throw new Error("Other bytes came back.");
}

/** Announces one byte too many and sends none of them, so a service that waited for the body would never answer. */
async function refusal({ url, adminToken }: Site): Promise<void> {
  const headers = { authorization: `Bearer ${adminToken}`, "content-length": MAX_FILE_BYTES + 1 };
  const signal = AbortSignal.timeout(10_000);
  const outgoing = request(`${url}/v1/attachments?goal=files&name=large.bin`, { method: "POST", headers, signal });
  outgoing.flushHeaders();
  const [{ statusCode }] = (await once(outgoing, "response")) as [{ statusCode: number }];
  outgoing.destroy();
  if (statusCode !== 413) throw new Error(`A file that is too large got ${statusCode}.`);
}

/** A new process gives back what its start took, which would hide what a file adds. */
async function settle({ pid }: Site): Promise<void> {
  for (let last = Infinity; last - residentMegabytes(pid) > 1; await sleep(STEADY_MS)) last = residentMegabytes(pid);
}

async function withSite<Value>(servers: Servers, env: Record<string, string>, use: (site: Site) => Promise<Value>) {
  const site = await startSite(servers, env);
  try {
    await settle(site);
    return await use(site);
  } finally {
    await site.stop();
  }
}

async function oneFile(servers: Servers, database: string, env: Record<string, string>): Promise<Figure[]> {
  const [added, uploads, refusals]: [number[], number[], number[]] = [[], [], []];
  for (let round = 0; round < ROUNDS; round++) {
    await withSite(servers, env, async (site) => {
      await clientOf(site).call("goal.create", { id: "files", objective: "Keep files" });
      await upAndDown(site, randomBytes(1024));
      added.push(await addedMegabytes(site.pid, () => upAndDown(site, randomBytes(MAX_FILE_BYTES), uploads)));
      await timed(refusals, () => refusal(site));
    });
  }
  const most = Math.max(...added);
  return [
    {
      what: `Memory that a file adds on its way up and down (${database})`,
      measured: `${spread(added, " MiB")}, at most ${most.toFixed(1)}`,
      against: `${MEBIBYTES} MiB`,
      result: `at most ${(most / MEBIBYTES).toFixed(2)}×`,
      target: "under 2×",
      met: most < 2 * MEBIBYTES,
    },
    {
      what: `Refusing a larger file, against storing the largest (${database})`,
      measured: spread(refusals, " ms"),
      against: spread(uploads, " ms"),
      result: `${(median(refusals) / median(uploads)).toFixed(3)}×`,
      target: "under 0.1×",
      met: median(refusals) < median(uploads) / 10,
    },
  ];
}

/** One service's export goes straight into another, and both processes are watched. */
function backup(servers: Servers, database: string, env: Record<string, string>): Promise<Figure[]> {
  return withSite(servers, env, async (source) => {
    await clientOf(source).call("goal.create", { id: "files", objective: "Keep files" });
    for (let count = 0; count < FILES_IN_BACKUP; count++)
      await clientOf(source).upload({ name: "random.bin", body: randomBytes(MAX_FILE_BYTES) });
    const headers = { authorization: `Bearer ${source.adminToken}` };
    return withSite(servers, env, async (target) => {
      async function move(): Promise<void> {
        const { body } = await fetch(`${source.url}/admin/export`, { headers });
        const sent = { method: "POST", headers, body, duplex: "half", redirect: "error" } as const;
        const reply = await fetch(`${target.url}/admin/import`, sent);
        if (!reply.ok) throw new Error(`The import failed: ${await reply.text()}`);
      }
      let importing = 0;
      const exporting = await addedMegabytes(source.pid, async () => {
        importing = await addedMegabytes(target.pid, move);
      });
      const total = FILES_IN_BACKUP * MEBIBYTES;
      return Object.entries({ export: exporting, import: importing }).map(([step, added]) => ({
        what: `Memory that an ${step} of ${FILES_IN_BACKUP} such files adds (${database})`,
        measured: `${added.toFixed(0)} MiB`,
        against: `${total} MiB`,
        result: `${(added / total).toFixed(2)}×`,
        target: "under 1×",
        met: added < total,
      }));
    });
  });
}

const onBothDatabases = (measure: typeof oneFile) => async (servers: Servers) => {
  const figures: Figure[] = [];
  for (const [database, env] of Object.entries(DATABASES)) figures.push(...(await measure(servers, database, env)));
  return figures;
};

export const files = onBothDatabases(oneFile);
export const filesInBackup = onBothDatabases(backup);
