import { execFileSync } from "node:child_process";
import { packagePath, packageRoot } from "../../src/package-root.ts";

// Generating never runs Prisma's native schema engine, but would download it unless some executable is named.
const env = { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: "1" };
const prisma = packagePath("node_modules", "prisma", "build", "index.js");
execFileSync(process.execPath, [prisma, "generate", "--schema", "prisma", "--no-hints"], {
  cwd: packageRoot,
  env,
  stdio: "inherit",
});
