/** Builds dist/: the compiled source, then each step in scripts/build/. With --if-stale, only if a source changed. */
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { lock } from "proper-lockfile";
import { packagePath, packageRoot } from "../src/shared/package-root.ts";
import { generateClient } from "./db/client.ts";
import { fingerprint, isStamped } from "./fingerprint.ts";

const SOURCES = [
  "src",
  "jobs",
  "lanes",
  "scripts",
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "tsconfig.build.json",
];

/** Steps print to stderr, as `npm pack --json` reads its own result from the same stdout. */
function node(...args: string[]): void {
  execFileSync(process.execPath, args, { cwd: packageRoot, stdio: ["ignore", 2, 2] });
}

function build(): void {
  generateClient();
  const stamp = packagePath("dist", ".stamp");
  const print = fingerprint(...SOURCES);
  if (process.argv.includes("--if-stale") && isStamped(stamp, print)) return;
  console.error("Building Loopgate...");
  for (const entry of readdirSync(packagePath("dist"))) {
    if (entry !== ".lock") rmSync(packagePath("dist", entry), { recursive: true });
  }
  node("node_modules/typescript/bin/tsc", "--project", "tsconfig.build.json");
  mkdirSync(packagePath("scripts", "build"), { recursive: true });
  for (const step of readdirSync(packagePath("scripts", "build")).sort()) {
    if (step.endsWith(".ts")) node("--import", "tsx", `scripts/build/${step}`);
  }
  writeFileSync(stamp, print);
}

// Test files that need the build ask for it at the same time.
mkdirSync(packagePath("dist"), { recursive: true });
const unlock = await lock(packageRoot, {
  lockfilePath: packagePath("dist", ".lock"),
  stale: 120_000,
  retries: { retries: 750, factor: 1, minTimeout: 200 },
});
try {
  build();
} finally {
  await unlock();
}
