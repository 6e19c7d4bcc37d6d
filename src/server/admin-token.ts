import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { adminTokenPath } from "../shared/data-dir.ts";
import { StartupError } from "../shared/startup-error.ts";

/** The admin's token: the setting, or else the one in the data folder, which the first start makes. */
export async function ensureAdminToken(settings: { adminToken: string | undefined; dataDir: string }): Promise<string> {
  if (settings.adminToken) return settings.adminToken;
  const path = adminTokenPath(settings.dataDir);
  let token: string;
  try {
    await mkdir(settings.dataDir, { recursive: true, mode: 0o700 });
    if (!existsSync(path)) await create(path);
    token = (await readFile(path, "utf8")).trim();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new StartupError(
      `Cannot keep the admin's token in ${path} (${code}). Set LOOPGATE_DATA_DIR to a folder of your own.`,
    );
  }
  if (!token)
    throw new StartupError(`${path} is empty. Remove it to have a new token made, or set LOOPGATE_ADMIN_TOKEN.`);
  return token;
}

/** Linking is atomic and never replaces: of processes that start together one wins, and none reads half a token. */
async function create(path: string): Promise<void> {
  const draft = `${path}.${randomBytes(6).toString("hex")}`;
  await writeFile(draft, `lg_admin_${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flush: true });
  try {
    await link(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    await rm(draft);
  }
}
