// Makes a fresh clone ready to run. Plain JavaScript with no dependency, because nothing may be installed yet.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

/** @param {string} path */
const readJson = (path) => (existsSync(join(root, path)) ? JSON.parse(readFileSync(join(root, path), "utf8")) : {});

/** @param {import("node:child_process").SpawnSyncReturns<Buffer>} result */
function orExit({ status }) {
  if (status !== 0) process.exit(status ?? 1);
}

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Loopgate needs Node 20.19 or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

const { dependencies, devDependencies } = readJson("package.json");
const locked = readJson("package-lock.json").packages;
const installed = Object.keys({ ...dependencies, ...devDependencies })
  .map((name) => `node_modules/${name}`)
  .every((folder) => readJson(`${folder}/package.json`).version === locked[folder].version);

// npm writes its own record last, so an install that was interrupted has none.
if (!installed || !existsSync(join(root, "node_modules", ".package-lock.json"))) {
  console.error("Installing Loopgate's dependencies...");
  // No dependency needs its install script, and Prisma's would try to download an engine that is never used.
  const command = "npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error";
  orExit(spawnSync(command, { cwd: root, shell: true, stdio: ["ignore", 2, 2] }));
}

orExit(
  spawnSync(process.execPath, ["--import", "tsx", "scripts/build.ts", "--if-stale"], { cwd: root, stdio: "inherit" }),
);
