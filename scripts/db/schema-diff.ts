import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import * as bindings from "@prisma/schema-engine-wasm/schema_engine_bg";
import { driverPool } from "../../src/core/store/database/pools.ts";
import type { Server } from "../../src/core/store/database/server.ts";
import { packagePath } from "../../src/shared/package-root.ts";
import { catalogAdapter } from "./catalog-adapter.ts";

// Node's types leave WebAssembly to the DOM library.
declare const WebAssembly: {
  instantiate(bytes: Buffer, imports: object): Promise<{ instance: { exports: { __wbindgen_start(): void } } }>;
};

/** The package's own entry point imports a .wasm file, which Node 20 cannot do. */
async function loadEngine(): Promise<void> {
  Object.assign(globalThis, { PRISMA_WASM_PANIC_REGISTRY: { set_message: console.error } });
  const folder = dirname(createRequire(import.meta.url).resolve("@prisma/schema-engine-wasm"));
  const bytes = readFileSync(join(folder, "schema_engine_bg.wasm"));
  const { instance } = await WebAssembly.instantiate(bytes, { "./schema_engine_bg.js": bindings });
  (bindings as unknown as { __wbg_set_wasm(exports: object): void }).__wbg_set_wasm(instance.exports);
  instance.exports.__wbindgen_start();
}

const loaded = loadEngine();

/** The SQL that takes a database to the Prisma schema in `folder`; empty when they agree. */
export async function schemaDiff(server: Server, folder = packagePath("prisma")): Promise<string> {
  await loaded;
  const files = readdirSync(folder)
    .filter((name) => name.endsWith(".prisma"))
    .map((path) => ({ path, content: readFileSync(join(folder, path), "utf8") }));
  const pool = driverPool(server, { max: 2, schema: "public" });
  try {
    const engine = await bindings.SchemaEngine.new(
      { datamodels: files.map(({ path, content }) => [path, content]) },
      () => {},
      bindMigrationAwareSqlAdapterFactory(catalogAdapter(pool)),
    );
    const { exitCode, stdout } = await engine.diff({
      from: { tag: "schemaDatasource", files, configDir: folder },
      to: { tag: "schemaDatamodel", files },
      script: true,
      exitCode: true,
      filters: { externalTables: [], externalEnums: [] },
    });
    return exitCode === 0 ? "" : (stdout ?? "");
  } finally {
    await pool.end();
  }
}
