/** Bundles the console's browser code into dist/console/. */
import { readdir, readFile, writeFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { packagePath } from "../../src/shared/package-root.ts";

const source = (...segments: string[]) => packagePath("src", "console", ...segments);

await build({
  entryPoints: [
    { in: source("main.tsx"), out: "app" },
    { in: source("styles", "index.css"), out: "app" },
    { in: source("icon.svg"), out: "icon" },
  ],
  outdir: packagePath("dist", "console"),
  tsconfig: source("tsconfig.json"),
  loader: { ".svg": "copy" },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  charset: "utf8",
  banner: {
    js: "/*! Includes, under the MIT licence: Preact, its signals and preact-iso (Jason Miller and the Preact authors), TanStack Query (Tanner Linsley) and eventsource-parser (Espen Hovlandsdal). */",
  },
  logLevel: "warning",
});

// The service sends the compressed copy to a browser that takes it.
for (const name of await readdir(packagePath("dist", "console"))) {
  const file = packagePath("dist", "console", name);
  if (!name.endsWith(".gz")) await writeFile(`${file}.gz`, gzipSync(await readFile(file)));
}
