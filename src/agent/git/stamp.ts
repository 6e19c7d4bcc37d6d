import { createHash } from "node:crypto";
import { lstatSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { gitOrNull } from "./git.ts";

/** What evidence or a grant is about: `ref` is `<repository>#<branch>`. */
export interface Stamp {
  ref: string;
  revision: string;
}

/** The checked-out commit; null outside git, and before the first commit. */
export async function commitStamp(folder: string): Promise<Stamp | null> {
  const [revision, branch, origin, gitFolder] = await Promise.all([
    gitOrNull(folder, "rev-parse", "--verify", "HEAD"),
    gitOrNull(folder, "symbolic-ref", "--short", "HEAD"),
    gitOrNull(folder, "config", "remote.origin.url"),
    gitOrNull(folder, "rev-parse", "--git-common-dir"),
  ]);
  if (!revision) return null;
  const repository = origin ? repositoryName(origin) : basename(dirname(resolve(folder, gitFolder ?? ".git")));
  return { ref: `${repository}#${branch ?? "detached"}`, revision };
}

/** The files as they are: with uncommitted changes, the revision is `<commit>+dirty.<digest>`, not the bare commit. */
export async function treeStamp(folder: string): Promise<Stamp | null> {
  const [stamp, top, status] = await Promise.all([
    commitStamp(folder),
    gitOrNull(folder, "rev-parse", "--show-toplevel"),
    gitOrNull(folder, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
  ]);
  if (!stamp || !top || !status) return stamp;
  const digest = createHash("sha256");
  for (const entry of status.split("\0").filter(Boolean)) {
    const file = lstatSync(join(top, entry.slice(3)), { throwIfNoEntry: false });
    digest.update(`${entry.slice(3)}\0${file?.size}\0${file?.mtimeMs}\0`);
  }
  return { ...stamp, revision: `${stamp.revision}+dirty.${digest.digest("hex").slice(0, 8)}` };
}

/** `owner/name` from any spelling of a remote, so that clones agree and no password in a URL is ever stored. */
export function repositoryName(remote: string): string {
  const hosted = /^[a-z+]+:\/\/[^/]+\/(.+)$/i.exec(remote) ?? /^[^/\\]{2,}:(?!\/\/)(.+)$/.exec(remote);
  return (hosted?.[1] ?? basename(remote.replace(/\/\.git\/?$/, ""))).replace(/[?#].*/, "").replace(/(\.git)?\/*$/, "");
}
