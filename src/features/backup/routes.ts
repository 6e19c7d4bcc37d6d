import type { Readable } from "node:stream";
import type { FastifyInstance } from "fastify";
import { Refusal } from "../../core/kernel/refusal.ts";
import type { Database } from "../../core/store/database/open.ts";
import { openSpool, readSpool } from "./spool.ts";
import { exportData } from "./sql/export.ts";
import { importData } from "./sql/import.ts";

const LARGEST_IMPORT = 64 * 1024 ** 3;

const tooLarge = () =>
  new Refusal("too_large", "An import may have at most 64 GiB. Move a database of this size with pg_dump.");

/** Export and import are streams, not JSON, so they are routes and not operations. */
export function backupRoutes(app: FastifyInstance, database: Database, dataDir: string): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", (_request, stream, done) => done(null, stream));

  app.get("/admin/export", async (_request, reply) => {
    const spool = await openSpool(dataDir);
    try {
      await exportData(database, (text) => spool.appendFile(text));
    } catch (error) {
      await spool.close();
      throw error;
    }
    const { size } = await spool.stat();
    return reply
      .type("application/x-ndjson")
      .header("content-length", size)
      .send(spool.createReadStream({ start: 0 }));
  });

  app.post<{ Body: Readable | undefined }>("/admin/import", async (request) => {
    if (Number(request.headers["content-length"]) > LARGEST_IMPORT) throw tooLarge();
    const spool = await openSpool(dataDir);
    try {
      let size = 0;
      for await (const chunk of (request.body ?? []) as AsyncIterable<Buffer>) {
        size += chunk.length;
        if (size > LARGEST_IMPORT) throw tooLarge();
        await spool.appendFile(chunk);
      }
      return { rows: await importData(database, () => readSpool(spool)) };
    } finally {
      await spool.close();
    }
  });
}
