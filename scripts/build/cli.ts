import { chmod, readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { deriveManifest } from "../../src/cli/manifest/derive.ts";

const { version } = JSON.parse(await readFile("package.json", "utf8")) as { version: string };
await writeFile("dist/cli-manifest.json", JSON.stringify(await deriveManifest(version)));

// One file loads much faster than thirty. The banner gives commander, which is CommonJS, its `require`.
await build({
  entryPoints: ["src/cli/main.ts"],
  outfile: "dist/loopgate.js",
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node20",
  banner: {
    js: '#!/usr/bin/env node\nimport { createRequire } from "node:module";\nconst require = createRequire(import.meta.url);',
  },
});
await chmod("dist/loopgate.js", 0o755);
