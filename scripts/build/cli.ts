import { chmod, readFile, writeFile } from "node:fs/promises";
import { build, type Plugin } from "esbuild";
import { deriveManifest } from "../manifest.ts";

const { version } = JSON.parse(await readFile("package.json", "utf8")) as { version: string };
await writeFile("dist/cli-manifest.json", JSON.stringify(await deriveManifest(version)));

/**
 * Importing a built-in reads every export, which loads what Node keeps lazy; `require` does not.
 * Commander wants child_process only for subcommands that are programs of their own, and we have none.
 */
const leanBuiltIns: Plugin = {
  name: "lean-built-ins",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path, kind, importer }) => {
      if (path === "node:child_process" && importer.includes("commander")) return { path, namespace: "unused" };
      return kind === "import-statement" ? { path, namespace: "required" } : null;
    });
    bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "module.exports = {};" }));
    bundler.onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({
      contents: `module.exports = require("${path}");`,
    }));
  },
};

// One file loads much faster than thirty. The banner gives commander, which is CommonJS, its `require`.
await build({
  entryPoints: ["src/agent/cli/main.ts"],
  outfile: "dist/loopgate.js",
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node20",
  minify: true,
  plugins: [leanBuiltIns],
  banner: {
    js: '#!/usr/bin/env node\nimport { createRequire } from "node:module";\nconst require = createRequire(import.meta.url);',
  },
});
await chmod("dist/loopgate.js", 0o755);
