import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { usageError } from "../cli/exit.ts";
import type { RegisteredGoal } from "./registry.ts";
import { digest } from "./text.ts";

/**
 * Later LoopX versions keep a goal's todos in a store, and the Markdown file is only a picture of it, or absent.
 * Importing that picture could give an old or an empty goal, so such a goal is refused.
 */
export function refuseStoredGoal(goal: RegisteredGoal, roots: string[], ownFolders: string[]): void {
  const hash = digest(goal.id, 64);
  const markers = roots.flatMap((root) => [
    join(root, "authority", "sqlite-v0", `authority-${hash}.sqlite`),
    join(root, "authority", `provider-${hash}.json`),
    join(root, "authority-transition", "file-v0", `legacy-writer-fence-${hash.slice(0, 16)}.json`),
  ]);
  const { id: _id, domain: _domain, coordination: _coordination, ...settings } = goal;
  const declared = /:"(sqlite(_v\d+)?|[^"]+\.sqlite3?)"/i.test(JSON.stringify(settings))
    ? "its registry entry"
    : undefined;
  const sign = markers.find((marker) => existsSync(marker)) ?? ownFolders.flatMap(databasesIn)[0] ?? declared;
  if (sign) throw storedGoal(goal, sign);
}

export function storedGoal(goal: RegisteredGoal, sign: string): Error {
  return usageError(
    `The goal "${goal.id}" is kept in SQLite or another store of a LoopX later than 0.5 (see ${sign}), which Loopgate cannot read. ` +
      "Nothing was imported. Name the other goals with --goal, and add this one's todos with `loopgate todo add`.",
  );
}

export function databasesIn(folder: string): string[] {
  const names = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
  return names
    .filter((name) => /\.(sqlite3?|db)$/i.test(name) && name !== "Thumbs.db")
    .map((name) => join(folder, name));
}
