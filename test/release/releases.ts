import { createHash } from "node:crypto";
import { readMigrations } from "../../src/core/store/database/migrate.ts";
import { packagePath } from "../../src/shared/package-root.ts";

/** One folder for each released version. */
export const RELEASES = packagePath("test", "fixtures", "releases");

export function migrationChecksums(): Record<string, string> {
  const checksum = (script: string) => createHash("sha256").update(script.replaceAll("\r\n", "\n")).digest("hex");
  return Object.fromEntries(readMigrations().map(({ name, script }) => [name, checksum(script)]));
}
