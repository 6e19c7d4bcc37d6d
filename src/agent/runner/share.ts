/** What a turn takes from the service before it starts, and what it leaves there for people and for peers in other clones. */
import type { OpenTurn, Output } from "../../client/types.ts";
import type { Env } from "../../shared/environment.ts";
import { isLoopgateError, messageOf } from "../../shared/errors.ts";
import { RUNNER_FILES } from "../../shared/files.ts";
import { type FileStore, receiveCommit, sendCommits } from "../git/bundle.ts";
import { changeOf } from "../git/commit.ts";
import { baseOf, type Diff, diffBetween, type NewDiff, summarize } from "../git/diff.ts";
import { branchOf } from "../git/record.ts";
import { commitOf, isAncestor, namedList } from "../git/repository.ts";
import { fetchTarget, openClone, type Target } from "../git/target.ts";
import { shareWork, type Worktree } from "../git/worktree.ts";
import type { Runner, Work } from "./runner.ts";
import { maskDiff, quotable } from "./secrets.ts";
import { retryForever } from "./service.ts";

type Todo = Output<"todo.get">["todo"];

export const MAX_SUMMARY_LENGTH = 2000;
const MAX_TEXT_CHARACTERS = 4_000_000;

export const storeOf = (runner: Pick<Runner, "client" | "goal" | "signal">): FileStore => ({
  client: runner.client,
  goal: runner.goal,
  options: retryForever(runner),
});

/** Brings the target, the todo's earlier work and its dependencies into this clone. `wanted` are any other commits. */
export async function gatherCommits(runner: Runner, todo: Todo, wanted: (string | undefined)[], signal: AbortSignal) {
  const store = storeOf(runner);
  const { checkout } = await openClone(runner.cwd, runner.env);
  const target = await fetchTarget(checkout, runner.landing ?? {}, signal);
  if (target.unreachable) {
    const why = quotable(target.unreachable, runner.env, 300);
    runner.log(
      `Warning: ${target.branch} could not be fetched from ${target.remote}, so it may be out of date. ${why}`,
    );
  }
  const missing: string[] = [];
  async function receive(commit: string | null | undefined): Promise<string | null> {
    if (!commit) return null;
    if (await receiveCommit(store, checkout, commit)) return commit;
    missing.push(commit);
    return null;
  }

  const pinned: Record<string, string> = {};
  for (const id of todo.depends_on) {
    const { change, tip } = (await runner.client.call("todo.get", { goal: runner.goal, todo: id }, store.options)).todo;
    // A pull request may have landed as other commits. Otherwise it is the commit that was handed in, and no later one.
    const landed = change?.landed_as && (await commitOf(checkout, change.landed_as));
    const commit = landed || (await receive(change?.revision ?? tip));
    if (commit) pinned[branchOf(runner.goal, id)] = commit;
  }
  const { change } = todo;
  // Work that did not fit the target is mended on top of it.
  const against = change?.target && (await receive(change.problem?.against));
  if (change?.target && against)
    pinned[change.target] = (await isAncestor(checkout, against, target.commit)) ? target.commit : against;
  const saved = change?.landing === "landed" && change.revision === todo.tip ? null : await receive(todo.tip);
  for (const commit of wanted) if (commit) await receiveCommit(store, checkout, commit);
  const notes =
    missing.length > 0
      ? [
          `These commits were made in another clone and could not be fetched, so their work is missing here: ${namedList(missing)}.`,
        ]
      : [];
  return { target, pinned, saved, notes };
}

/** Null if it could not be stored, which is no reason to lose the work that it is about. */
export function storeText(store: FileStore, { env, log }: Pick<Runner, "env" | "log">, name: string, text: string) {
  const body = `${quotable(text, env, MAX_TEXT_CHARACTERS, "start")}\n`;
  return store.client.upload({ goal: store.goal, name, body }, store.options).then(
    ({ id }) => id,
    (error: unknown) => {
      log(`Warning: ${name} could not be stored. ${messageOf(error)}`);
      return null;
    },
  );
}

/** Masks the secrets of the runner and those of the turn. */
export function storeForTurn({ runner, env }: Work, name: string, text: string): Promise<string | null> {
  return storeText(storeOf(runner), { env: { ...runner.env, ...env }, log: runner.log }, name, text);
}

export async function storeDiff({ client, goal, options }: FileStore, diff: Diff, env: Env): Promise<NewDiff> {
  const body = maskDiff(diff.text, env);
  const file = diff.files.length > 0 ? await client.upload({ goal, name: RUNNER_FILES.diff, body }, options) : null;
  return { ...summarize(diff, body), file: file?.id ?? null };
}

/** The todo's own work up to this commit. A lane's stage is compared with what the stage before it left. */
export async function changeAt(work: Work, worktree: Worktree, revision: string): Promise<NewDiff> {
  const { runner, lane, target, env } = work;
  // The agent may have fetched the target again.
  const latest =
    target?.fetched && (await commitOf(worktree.checkout, `refs/remotes/${target.remote}/${target.branch}`));
  const dependencies = await Promise.all(worktree.dependencies.map((ref) => commitOf(worktree.checkout, ref)));
  const others = [...worktree.others, ...dependencies, latest].flatMap((commit) => commit || []);
  const base = lane ? (await changeOf(worktree)).base : await baseOf(worktree.checkout, revision, others);
  return storeDiff(storeOf(runner), await diffBetween(worktree, base, revision), { ...runner.env, ...env });
}

/** Stores the transcript, a long final message, and the commits. Returns what the next reader should know. */
export async function saveTurn(work: Work, message: string): Promise<string[]> {
  const { runner, open, worktree, target, transcript } = work;
  const story = transcript.read();
  const texts = [
    story && (await storeForTurn(work, RUNNER_FILES.transcript, story)),
    [...message].length > MAX_SUMMARY_LENGTH && (await storeForTurn(work, RUNNER_FILES.message, message)),
  ].flatMap((id) => id || []);
  const remarks: string[] = [];
  const bundleOf = (tip: string, { checkout }: Worktree, known: Target) =>
    sendCommits(storeOf(runner), checkout, tip, known).catch((error: unknown) => {
      remarks.push(`Its commits could not be stored, so only this clone has them: ${messageOf(error)}`);
      return null;
    });

  try {
    if (!worktree || !target || work.readOnly) await save(runner, open, texts, null);
    else
      await shareWork(worktree, async (tip) =>
        save(runner, open, [...texts, ...[(tip && (await bundleOf(tip, worktree, target))) || []].flat()], tip),
      );
  } catch (error) {
    if (!isLoopgateError(error, "lease_lost", "goal_closed")) throw error;
  }
  return remarks;
}

async function save(runner: Runner, { goal, turn }: OpenTurn, attachments: string[], tip: string | null) {
  if (attachments.length === 0 && !tip) return;
  await runner.client.call("turn.save", { goal, turn: turn.id, attachments, tip }, retryForever(runner));
}
