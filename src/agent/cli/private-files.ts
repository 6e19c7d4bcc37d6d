import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Env } from "../../shared/environment.ts";

/** Where a command runs. */
export interface ProcessContext {
  env: Env;
  cwd: string;
}

export function homeFolder(env: Env): string {
  return env.HOME || homedir();
}

function stateHome(env: Env): string {
  return env.XDG_STATE_HOME || join(homeFolder(env), ".local", "state");
}

/** Where the CLI keeps one record: outside the project, and apart from the service's data folder. */
export function recordPath(env: Env, kind: string, ...key: string[]): string {
  const name = fnv1a(key.join("\0")).toString(16);
  return join(stateHome(env), "loopgate-cli", kind, `${name}.json`);
}

/** It only has to keep one user's records apart, and loading node:crypto would slow every call. */
function fnv1a(text: string): bigint {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash;
}

/** Null when there is none. Records are written whole, so an unreadable one was damaged by hand and counts as none. */
export function readRecord<Shape>(path: string): Shape | null {
  try {
    return JSON.parse(readFileSync(path, "utf8")) as Shape;
  } catch {
    return null;
  }
}

export function writeRecord(path: string, record: unknown): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, JSON.stringify(record), { mode: 0o600 });
  renameSync(draft, path);
}

/** A private folder, outside every checkout. */
export function temporaryFolder() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "loopgate-")));
  return { path, remove: () => rmSync(path, { recursive: true, force: true, maxRetries: 3 }) };
}

export function folderAndParents(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...folderAndParents(parent)];
}

/** The top of the git checkout, so that `cd src` changes nothing; outside git, the folder itself. */
export function projectFolder(cwd: string): string {
  return folderAndParents(cwd).find((folder) => existsSync(join(folder, ".git"))) ?? cwd;
}

const servicePath = ({ env, cwd }: ProcessContext, { HOST = "", PORT = "" }: Env) =>
  recordPath(env, "services", cwd, HOST, PORT);

/** Whether the `HOST` and `PORT` in this folder's `.env` are Loopgate's: it is Loopgate's checkout, or a service runs here. */
export function isServiceFolder(folder: ProcessContext, lines: Env): boolean {
  if (!lines.HOST && !lines.PORT) return false;
  const name = readRecord<{ name?: unknown }>(join(folder.cwd, "package.json"))?.name;
  return name === "loopgate" || existsSync(servicePath(folder, lines));
}

/** Records that a service runs in this folder, and returns what to call when it has ended. */
export function markServiceFolder(folder: ProcessContext, lines: Env): () => void {
  // A second service, which is about to fail, must not remove the first one's record.
  if ((!lines.HOST && !lines.PORT) || isServiceFolder(folder, lines)) return () => {};
  const path = servicePath(folder, lines);
  try {
    writeRecord(path, { folder: folder.cwd });
  } catch {
    // A service needs no home folder that it can write in.
    return () => {};
  }
  return () => rmSync(path, { force: true });
}
