import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, readdir, rename, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const CACHE = join(tmpdir(), `loopgate-test-cache-${process.getuid?.() ?? "user"}`);
const KEEP_MS = 86_400_000;

/** A folder that is slow to make, kept between runs under `key`. Runs that race each make one, and the first stays. */
export async function cachedFolder(key: string, make: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(CACHE, key);
  if (existsSync(folder)) return folder;
  await mkdir(CACHE, { recursive: true });
  await chmod(CACHE, 0o711);
  await prune(key.split("-")[0] ?? key);
  const draft = await mkdtemp(join(CACHE, "draft-"));
  try {
    await make(draft);
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

async function prune(kind: string): Promise<void> {
  for (const name of await readdir(CACHE)) {
    if (!name.startsWith(kind) && !name.startsWith("draft")) continue;
    const stats = await stat(join(CACHE, name)).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > KEEP_MS) await rm(join(CACHE, name), { recursive: true, force: true });
  }
}
