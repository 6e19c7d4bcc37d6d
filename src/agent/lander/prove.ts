/** Merges a change with the target in a worktree of the lander's own, and runs the checks on the result. */
import { RUNNER_FILES } from "../../shared/files.ts";
import { oneLine } from "../../shared/text.ts";
import { sendCommits } from "../git/bundle.ts";
import { tryMerge } from "../git/merge.ts";
import { withWorktree } from "../git/open.ts";
import { todoBranch } from "../git/record.ts";
import { removeWorktree } from "../git/remove.ts";
import { changedPaths, headOf, namedList, runGit, unmergedPaths } from "../git/repository.ts";
import { updateSubmodules } from "../git/submodules.ts";
import type { Target } from "../git/target.ts";
import { enterWorktree, type Worktree } from "../git/worktree.ts";
import { agentEnvironment } from "../runner/secrets.ts";
import { storeText } from "../runner/share.ts";
import { runShell } from "../runner/shell.ts";
import { detailOf, type Lander, type Outcome, type Ready, stalled } from "./lander.ts";
import { filesInTheWay, uncommitted } from "./move.ts";

/** Takes the place of a todo's id in the names of the worktree and its branch. */
const MERGE_WORKTREE = "landing";

export const clearMergeWorktree = ({ clone, goal }: Lander) => removeWorktree(todoBranch(clone, goal, MERGE_WORKTREE));

/** Always a new one, so that nothing that an earlier check left behind can make a later one pass. */
async function enterMergeWorktree(lander: Lander, { todo }: Ready, commit: string): Promise<Worktree> {
  const { cwd: folder, goal, signal } = lander;
  await clearMergeWorktree(lander);
  const env = {
    ...agentEnvironment({ env: lander.env, landing: lander }),
    LOOPGATE_GOAL: goal,
    LOOPGATE_TODO: todo.id,
  };
  return enterWorktree({ folder, env, goal, todo: { id: MERGE_WORKTREE, depends_on: [] }, at: commit, signal });
}

/** The merged commit, if the checks passed on it. */
export async function prove(lander: Lander, change: Ready, target: Target): Promise<string | Outcome> {
  const { into, store, env, signal } = lander;
  const { check } = change.todo;
  if (check && !lander.checks.has(check.toLowerCase())) {
    const advice = `Start it with --check ${check}=<command>.`;
    return stalled(lander, "unmapped_check", `The lander has no command for the check "${check}". ${advice}`);
  }
  const logOf = async ({ log }: Failure) => [(await storeText(store, lander, RUNNER_FILES.log, log)) ?? []].flat();
  async function sendBack(
    cause: "conflict" | "check",
    why: string,
    output: string,
    attachments: string[] = [],
  ): Promise<Outcome> {
    // The agent that mends it may be in a clone that cannot fetch what has landed only here.
    const bundle = await sendCommits(store, lander.clone.checkout, target.commit, target).catch(() => null);
    const problem = { cause, detail: detailOf(env, why, output), against: target.commit };
    return { result: "failed", problem, attachments: [...attachments, ...(bundle ? [bundle] : [])] };
  }

  let worktree = await enterMergeWorktree(lander, change, target.commit);
  let merged = await merge(lander, worktree, change, target.commit);
  if (!merged.commit && merged.conflicts.length === 0 && lander.setup) {
    // The hook that refused may need what `--setup` installs.
    worktree = await enterMergeWorktree(lander, change, target.commit);
    await runChecks(lander, worktree, 1, null);
    merged = await merge(lander, worktree, change, target.commit);
  }
  const { commit, conflicts, output } = merged;
  if (conflicts.length > 0)
    return sendBack(
      "conflict",
      `This work conflicts with what ${into} now holds, in ${namedList(conflicts)}. Resolve that, and hand it in again.`,
      "",
    );
  if (!commit)
    return sendBack(
      "check",
      `The repository refused to merge this work into ${into}. Mend what its hook reports.`,
      output,
    );

  if (lander.mode === "local" && target.local) {
    const touched = new Set(await changedPaths(lander.clone.checkout, [target.local, commit]));
    const inTheWay = (await filesInTheWay(lander)).filter((path) => touched.has(path));
    if (inTheWay.length > 0) return uncommitted(lander, namedList(inTheWay));
  }

  const failure = await runChecks(lander, worktree, 2);
  if (!failure || signal.aborted) return failure ? { result: "nothing" } : commit;
  const alone = await runChecks(lander, await enterMergeWorktree(lander, change, target.commit), 1, failure.name);
  if (alone) {
    const why = `${alone.summary} That was on ${into} alone, without this change. Mend ${into}, and landing goes on by itself. If the command is what is wrong, start the lander again with the right one.`;
    return { ...stalled(lander, "target_failing", why, alone.output), attachments: await logOf(alone) };
  }
  const why = `${failure.summary} That was twice, on this work merged with ${into}, and it passes on ${into} alone. Mend that, and hand it in again.`;
  return sendBack("check", why, failure.output, await logOf(failure));
}

/** Only a single commit on top of the target lands as itself, so that each of the target's own commits has been checked. */
function merge({ signal, log }: Lander, worktree: Worktree, { todo, diff }: Ready, target: string) {
  return withWorktree(worktree, { root: worktree.root, signal }, [], async (tree) => {
    const parents = await runGit(tree, ["rev-parse", `${diff.revision}^@`]);
    const accepted = todo.change?.accepted_by ? [`Accepted-by: ${todo.change.accepted_by}`] : [];
    const message = [`Land "${oneLine(todo.title, 200)}"`, "", `Todo: ${tree.goal}/${todo.id}`, ...accepted].join("\n");
    const { code, output } = await tryMerge(tree, diff.revision, message, parents === target ? "--ff" : "--no-ff");
    if (code !== 0) return { commit: null, conflicts: await unmergedPaths(tree), output };
    for (const remark of tree.remarks) log(`Warning: ${remark}`);
    await updateSubmodules(tree, target);
    return { commit: await headOf(tree), conflicts: [], output };
  });
}

interface Failure {
  /** Null for `--setup`. */
  name: string | null;
  summary: string;
  output: string;
  log: string;
}

/** Runs `--setup` and then every check, or the `only` one. Each has this many `tries`. */
async function runChecks(
  lander: Lander,
  { cwd, checkout }: Worktree,
  tries: number,
  only?: string | null,
): Promise<Failure | null> {
  const { setup, checks, signal } = lander;
  const lines = [
    ...(setup ? [[null, setup] as const] : []),
    ...[...checks].filter(([name]) => only === undefined || name === only),
  ];
  for (const [name, line] of lines) {
    for (let left = tries; ; ) {
      const { failure, output, log } = await runShell(
        lander,
        { cwd, env: { ...checkout.env, PWD: cwd } },
        line,
        signal,
      );
      if (!failure) break;
      const summary = `${name === null ? "The lander's --setup" : `The check "${name}"`} ${failure}.`;
      if (--left === 0) return { name, summary, output, log: `${log.trimEnd()}\n\n${summary}` };
    }
  }
  return null;
}
