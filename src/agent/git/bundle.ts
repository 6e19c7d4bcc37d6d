/** Commits travel between clones as attachments, so that no agent needs a credential that can push. */
import { randomUUID } from "node:crypto";
import { openAsBlob } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { CallOptions, Client } from "../../client/client.ts";
import { bundleName } from "../../shared/files.ts";
import { temporaryFolder } from "../cli/private-files.ts";
import { askGit, isAncestor, type Repository, runGit, tryGit } from "./repository.ts";
import type { Target } from "./target.ts";

/** Where a goal's files are kept. */
export interface FileStore {
  client: Client;
  goal: string;
  options: CallOptions;
}

/** Stores what `commit` adds to the target that every clone can fetch. Returns the file's id, or null if it adds nothing. */
export async function sendCommits(store: FileStore, checkout: Repository, commit: string, target: Target) {
  const known = target.fetched ?? target.commit;
  if (await isAncestor(checkout, commit, known)) return null;
  const [folder, name] = [temporaryFolder(), bundleName(commit)];
  // Git bundles only what has a name.
  const ref = `refs/loopgate/${randomUUID()}`;
  try {
    await runGit(checkout, ["update-ref", ref, commit]);
    await runGit(checkout, ["bundle", "create", "--quiet", join(folder.path, name), ref, `^${known}`]);
    const body = await openAsBlob(join(folder.path, name));
    return (await store.client.upload({ goal: store.goal, name, body }, store.options)).id;
  } finally {
    await tryGit(checkout, ["update-ref", "-d", ref]);
    folder.remove();
  }
}

/** With all of its history and files: a damaged bundle may have brought only some. */
async function hasCommit(checkout: Repository, commit: string): Promise<boolean> {
  return (
    (await askGit(checkout, ["rev-list", "--quiet", "--objects", `${commit}^{commit}`, "--not", "--all", "--"])) !==
    null
  );
}

/** Whether this clone has the commit, after looking for it among the goal's files. Fetch the target first. */
export async function receiveCommit({ client, goal, options }: FileStore, checkout: Repository, commit: string) {
  if (await hasCommit(checkout, commit)) return true;
  const { attachments } = await client.call("attachment.find", { goal, name: bundleName(commit) }, options);
  for (const { id } of attachments) {
    const folder = temporaryFolder();
    try {
      await writeFile(join(folder.path, "bundle"), await client.download(id, options));
      await tryGit(checkout, ["bundle", "unbundle", join(folder.path, "bundle")]);
    } finally {
      folder.remove();
    }
    if (await hasCommit(checkout, commit)) return true;
  }
  return false;
}
