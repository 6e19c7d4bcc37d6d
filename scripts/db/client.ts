import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { packagePath, packageRoot } from "../../src/shared/package-root.ts";
import { fingerprint, isStamped } from "../fingerprint.ts";

/** Generates Prisma's client, unless it is up to date. Needs no network. */
export function generateClient(): void {
  const stamp = packagePath("src", "core", "store", "generated", ".stamp");
  const print = fingerprint("prisma", "package-lock.json");
  if (isStamped(stamp, print)) return;
  // Generating never runs Prisma's native schema engine, but would download it unless some executable is named.
  const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: "1" };
  const prisma = packagePath("node_modules", "prisma", "build", "index.js");
  execFileSync(process.execPath, [prisma, "generate", "--schema", "prisma", "--no-hints"], {
    cwd: packageRoot,
    env,
    encoding: "utf8",
    stdio: "pipe",
  });
  writeFileSync(stamp, print);
}
