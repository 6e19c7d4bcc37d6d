/** Prints the SQL of the next migration: what takes prisma/migrations to the schema in prisma/. */
import { existsSync } from "node:fs";
import { PGlite } from "@electric-sql/pglite";
import { packagePath } from "../../src/package-root.ts";
import { serveEmbedded } from "../../src/store/database/embedded/start.ts";
import { migrate } from "../../src/store/database/migrate.ts";
import { schemaDiff } from "./schema-diff.ts";

const server = await serveEmbedded(await PGlite.create());
try {
  if (existsSync(packagePath("prisma", "migrations"))) await migrate(server);
  process.stdout.write(await schemaDiff(server));
} finally {
  await server.stop();
}
