import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../src/shared/package-root.ts";

function filesUnder(path: string): string[] {
  const stats = statSync(packagePath(path), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(packagePath(path))
    .sort()
    .flatMap((name) => filesUnder(join(path, name)));
}

/** A hash of these files and folders of the package, to tell whether what is made from them is up to date. */
export function fingerprint(...paths: string[]): string {
  const hash = createHash("sha256");
  for (const file of paths.flatMap(filesUnder)) hash.update(`${file}\0`).update(readFileSync(packagePath(file)));
  return hash.digest("hex").slice(0, 16);
}

export const isStamped = (stamp: string, print: string): boolean =>
  existsSync(stamp) && readFileSync(stamp, "utf8") === print;
