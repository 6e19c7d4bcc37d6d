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
  // The diff's parser and the highlighter are fetched only by a page that shows a diff.
  splitting: true,
  chunkNames: "part-[hash]",
  minify: true,
  format: "esm",
  target: "es2022",
  charset: "utf8",
  banner: {
    js: "/*! The console includes, under the MIT licence: Preact, its signals and preact-iso (Jason Miller and the Preact authors), TanStack Query (Tanner Linsley), eventsource-parser (Espen Hovlandsdal) and lowlight (Titus Wormer). It includes jsdiff and highlight.js under the licences in LICENSES.txt. */",
  },
  logLevel: "warning",
});

// The BSD licence asks that its whole text goes with a copy.
const licences = ["diff", "highlight.js"].map(
  async (name) => `${name}\n\n${await readFile(packagePath("node_modules", name, "LICENSE"), "utf8")}`,
);
await writeFile(packagePath("dist", "console", "LICENSES.txt"), (await Promise.all(licences)).join("\n\n"));

// The service sends the compressed copy to a browser that takes it.
for (const name of await readdir(packagePath("dist", "console"))) {
  const file = packagePath("dist", "console", name);
  if (!name.endsWith(".gz")) await writeFile(`${file}.gz`, gzipSync(await readFile(file)));
}
