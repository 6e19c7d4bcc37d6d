/** One change's way to the target: see that it is what was accepted, prove it on the target, and move the target. */
import { text } from "node:stream/consumers";
import { isLoopgateError, messageOf } from "../../shared/errors.ts";
import { receiveCommit } from "../git/bundle.ts";
import { baseOf, diffBetween, wasShown } from "../git/diff.ts";
import { branchOf } from "../git/record.ts";
import { askGit, commitOf, isAncestor, listGit, type Repository } from "../git/repository.ts";
import { fetchTarget, type Target } from "../git/target.ts";
import { storeDiff } from "../runner/share.ts";
import { type Lander, type Outcome, type Ready, stalled } from "./lander.ts";
import { catchUp, moveHere, push } from "./move.ts";
import { prove } from "./prove.ts";
import type { PullRequest } from "./pull-requests.ts";

const NOTHING: Outcome = { result: "nothing" };

/**
 * Safe to repeat, wherever an earlier try was cut short. `stillMay` asks the service whether the yes still stands.
 * If the target has moved meanwhile, nothing comes of it, and the next try starts from there.
 */
export async function landChange(lander: Lander, change: Ready, stillMay: () => Promise<boolean>): Promise<Outcome> {
  const outcome = await tryToLand(lander, change, stillMay).catch((error: unknown) => {
    if (isLoopgateError(error, "unauthenticated", "forbidden")) throw error;
    return stalled(lander, "git", messageOf(error));
  });
  // A check or a push that was stopped says nothing about the change.
  return lander.signal.aborted && !["landed", "published"].includes(outcome.result) ? NOTHING : outcome;
}

async function tryToLand(lander: Lander, change: Ready, stillMay: () => Promise<boolean>): Promise<Outcome> {
  const { clone, store, into, mode, signal, pullRequests } = lander;
  const { checkout } = clone;
  const { todo, diff } = change;
  const { revision } = diff;
  const target = await fetchTarget(checkout, { into, pushes: mode !== "local" }, signal);
  if (target.unreachable && mode !== "local")
    return stalled(lander, "git", `${into} could not be fetched from ${target.remote}.`, target.unreachable);
  if (!(await receiveCommit(store, checkout, revision))) {
    const advice = "Run the lander in the clone where the work was done, or push the commits that it builds on.";
    return stalled(
      lander,
      "git",
      `The commit ${revision} is not in the lander's clone, and could not be fetched. ${advice}`,
    );
  }
  if (await isAncestor(checkout, revision, target.commit)) {
    await catchUp(lander, target.commit);
    return { result: "landed", landed_as: await firstToHold(checkout, revision, target.commit) };
  }
  const branch = branchOf(lander.goal, todo.id);
  const merged = (await pullRequests?.from(branch))?.find(({ head, mergedAs }) => mergedAs && head === revision);
  if (merged?.mergedAs) return { result: "landed", landed_as: merged.mergedAs };

  const real = await diffBetween(
    clone,
    await baseOf(checkout, revision, await landedWork(lander, change, target)),
    revision,
  );
  const shown = diff.file ? await text(await store.client.download(diff.file.id, store.options)) : "";
  if (!wasShown(real, diff, shown)) return { result: "differs", diff: await storeDiff(store, real, lander.env) };

  const proof = await prove(lander, change, target);
  if (typeof proof !== "string") return proof;
  if (signal.aborted || !(await stillMay())) return NOTHING;
  if (pullRequests) return publish(lander, change, target);

  const refusal = mode === "push" ? await push(lander, target, proof, into) : await moveHere(lander, proof);
  if (refusal) {
    const now = await fetchTarget(checkout, { into, pushes: mode === "push" }, signal);
    return now.commit === target.commit ? refusal : NOTHING;
  }
  if (mode === "push") await catchUp(lander, proof);
  return { result: "landed", landed_as: proof };
}

/** The target, and the dependencies that it holds as other commits, as it does after a pull request was squashed. */
async function landedWork({ client, goal, store, clone }: Lander, { todo }: Ready, target: Target): Promise<string[]> {
  const commits = [target.commit];
  for (const id of todo.depends_on) {
    const { change } = (await client.call("todo.get", { goal, todo: id }, store.options)).todo;
    const isThere =
      change?.url && change.landed_as && (await isAncestor(clone.checkout, change.landed_as, target.commit));
    if (isThere && (await commitOf(clone.checkout, change.revision))) commits.push(change.revision);
  }
  return commits;
}

/** The oldest of the target's own commits that has `revision` in its history. */
async function firstToHold(checkout: Repository, revision: string, target: string): Promise<string> {
  const range = [`${revision}..${target}`, "--"];
  const later = new Set(await listGit(checkout, ["rev-list", "--ancestry-path", ...range]));
  const first = (await listGit(checkout, ["rev-list", "--first-parent", ...range])).findLast((one) => later.has(one));
  return first && (await askGit(checkout, ["rev-parse", `${first}^`])) !== revision ? first : revision;
}

async function publish(lander: Lander, { todo, diff }: Ready, target: Target): Promise<Outcome> {
  const { client, goal, store, pullRequests } = lander;
  const branch = branchOf(goal, todo.id);
  const refusal = await push(lander, target, diff.revision, branch);
  if (refusal || !pullRequests) return refusal ?? NOTHING;
  const { review } = await client.call("review.get", { goal, todo: todo.id }, store.options);
  const who = todo.change?.accepted_by;
  const checks = [...lander.checks.keys()].map((name) => `\`${name}\``).join(", ");
  const body = [
    // Indented as code, so that an agent's words mention nobody and close no issue.
    review.handoff && `The agent says:\n\n${review.handoff.summary.replace(/^/gm, "    ")}`,
    `${who ? `\`${who}\` accepted` : "The lander's operator said yes in advance to"} ${diff.revision} in Loopgate.`,
    checks && `These checks passed on it, merged with ${target.commit}: ${checks}.`,
  ];
  return pullRequests.open(branch, { title: todo.title, body: body.filter(Boolean).join("\n\n") }).then(
    ({ url }): Outcome => ({ result: "published", url }),
    (error: unknown) =>
      stalled(
        lander,
        "push_refused",
        "The branch was pushed, but its pull request could not be opened.",
        messageOf(error),
      ),
  );
}

/** What became of a change's pull request, for a service that GitHub's webhook cannot reach. Null while it is open. */
export async function followPullRequest({ pullRequests, goal }: Lander, { todo }: Ready): Promise<Outcome | null> {
  const isIts = ({ url }: PullRequest) => url === todo.change?.url;
  const found = (await pullRequests?.from(branchOf(goal, todo.id)))?.find(isIts);
  if (!found || found.open) return null;
  if (found.mergedAs) return { result: "landed", landed_as: found.mergedAs };
  return {
    result: "failed",
    problem: { cause: "pull_request_closed", detail: `${found.url} was closed without being merged.` },
  };
}
