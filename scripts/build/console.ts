/** Bundles the console's browser code into dist/console/. */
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
  banner: { js: "/*! Includes Preact, MIT licence, copyright Jason Miller. */" },
  logLevel: "warning",
});
