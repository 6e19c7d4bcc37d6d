/** Checks the server's code and the browser's, which have different globals. */
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { packagePath } from "../src/shared/package-root.ts";
import { generateClient } from "./db/client.ts";

generateClient();
const tsc = packagePath("node_modules", "typescript", "bin", "tsc");
for (const project of [packagePath("tsconfig.json"), packagePath("src", "console", "tsconfig.json")].filter(
  existsSync,
)) {
  if (spawnSync(process.execPath, [tsc, "--project", project], { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
