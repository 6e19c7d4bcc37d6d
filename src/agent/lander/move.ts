/** Moves the target, here and at the remote. It only ever goes forward, and never over somebody's uncommitted work. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { withoutRepository } from "../git/git.ts";
import { hasFiles } from "../git/location.ts";
import { commitOf, gitStatus, isAncestor, listGit, tryGit } from "../git/repository.ts";
import type { Target } from "../git/target.ts";
import { type Lander, type Outcome, stalled } from "./lander.ts";

type Stalled = Extract<Outcome, { result: "stalled" }>;

/** The folder in which the target is checked out, if there is one. */
async function folderOfTarget({ clone, into }: Lander): Promise<string | null> {
  const lines = await listGit(clone.checkout, ["worktree", "list", "--porcelain"]);
  const at = lines.indexOf(`branch refs/heads/${into}`);
  const folder = lines.findLast((line, n) => n < at && line.startsWith("worktree "))?.slice("worktree ".length);
  return folder && hasFiles(folder) ? folder : null;
}

/** The uncommitted files where the target is checked out. */
export async function filesInTheWay(lander: Lander): Promise<string[]> {
  const root = await folderOfTarget(lander);
  return root ? (await gitStatus({ root, gitDir: null, env: lander.env })).map(({ path }) => path) : [];
}

export function uncommitted(lander: Lander, what: string): Stalled {
  const why = `Uncommitted work is in the way where ${lander.into} is checked out. Commit it, stash it or move it away, and landing goes on by itself.`;
  return stalled(lander, "uncommitted", why, what);
}

/** Git's words follow the user's language, but the name of a lock file does not. */
function refused(lander: Lander, complaint: string): Stalled {
  if (/\.lock\b/.test(complaint)) return stalled(lander, "git", `Git could not move ${lander.into}.`, complaint);
  return uncommitted(lander, complaint);
}

/** Null once this clone's branch is at the commit. */
export async function moveHere(lander: Lander, commit: string): Promise<Stalled | null> {
  const { clone, into, env } = lander;
  const folder = await folderOfTarget(lander);
  const command = folder
    ? [
        "merge",
        "--quiet",
        "--ff-only",
        "--no-squash",
        "--no-autostash",
        "--no-overwrite-ignore",
        "--no-verify-signatures",
        commit,
      ]
    : ["fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", ".", `${commit}:refs/heads/${into}`];
  // In a session of its own and with no watchdog, so that killing the lander cannot leave a checkout half updated.
  const git = spawn("git", ["-c", "core.hooksPath=/dev/null", "-c", "maintenance.auto=false", ...command], {
    cwd: folder ?? clone.checkout.root,
    env: withoutRepository(env),
    detached: true,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const [complaint, [code]] = await Promise.all([text(git.stderr), once(git, "close")]);
  return code === 0 ? null : refused(lander, complaint);
}

/** Once the remote has the commit, this clone's branch follows if it can. */
export async function catchUp(lander: Lander, commit: string): Promise<void> {
  const { clone, into, log } = lander;
  const local = await commitOf(clone.checkout, `refs/heads/${into}`);
  if (!local || (await isAncestor(clone.checkout, commit, local))) return;
  const refusal = await moveHere(lander, commit);
  if (refusal)
    log(`This clone's ${into} stays where it is, as it has work of its own. Bring it up to date with git pull.`);
}

/** Null once the remote's branch is at the commit. The repository's pre-push hook runs, as large files go up through it. */
export async function push(
  lander: Lander,
  { remote }: Target,
  commit: string,
  branch: string,
): Promise<Stalled | null> {
  const { clone, signal } = lander;
  const onlyThis = ["--no-follow-tags", "--recurse-submodules=check"];
  const command = ["push", "--quiet", ...onlyThis, remote ?? "origin", `${commit}:refs/heads/${branch}`];
  const { code, output } = await tryGit(clone.checkout, command, { hooks: true, signal });
  return code === 0 ? null : stalled(lander, "push_refused", `${branch} could not be pushed to ${remote}.`, output);
}
