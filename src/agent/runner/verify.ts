import { isLoopgateError, messageOf } from "../../client/errors.ts";
import type { TurnReport } from "../../client/types.ts";
import { type Stamp, treeStamp } from "../git/stamp.ts";
import { runToEnd } from "../process-tree.ts";
import { quotable } from "./environment.ts";
import { finish, patiently } from "./service.ts";
import type { Work } from "./turn.ts";
import type { Cost } from "./usage.ts";

type Evidence = NonNullable<TurnReport["evidence"]>[number];

/** Peers that share a branch may move it while the check runs. */
const MOST_TRIES = 4;

/** After a command that exited 0: runs the todo's check, and ends the turn `done` if it passes and `continue` if not. */
export async function verifyAndFinish(work: Work, lastWords: string, cost: Cost): Promise<void> {
  const { runner, open, cwd, signal } = work;
  const { check, every_seconds } = open.brief.todo;
  const goOn = (why: string, evidence: Evidence[] = []) =>
    finish(runner, open, { outcome: "continue", evidence, handoff: { summary: why.trim() }, ...cost });
  if (check && !runner.checks.has(check.toLowerCase())) {
    runner.log(`The todo's check "${check}" is not mapped. Start the runner with --check <name>=<command>.`);
    return goOn(`This runner has no command for the check "${check}", so it could not be run.\n${lastWords}`);
  }
  // `done` would end a monitor for good, and exit 0 only says that one round went well.
  if (!check && every_seconds) return goOn(lastWords || "The monitor's command ran.");

  let checked: { stamp: Stamp | null; evidence: Evidence; output: string } | undefined;
  for (let tries = 1; ; tries++) {
    const stamp = await treeStamp(cwd);
    if (checked && stamp && checked.stamp?.revision === stamp.revision) {
      // The branch is really here, at a revision that the service thought it had left.
      await runner.client.call(
        "state.refresh",
        { goal: open.goal, revisions: { [stamp.ref]: stamp.revision } },
        patiently(runner),
      );
    } else {
      checked = { stamp, ...(await runCheck(work)) };
    }
    const evidence = [{ ...checked.evidence, ...stamp }];
    if (signal.aborted) return goOn(`The check was stopped. ${messageOf(signal.reason)}`);
    if (!checked.evidence.passed) return goOn(`${checked.evidence.summary}\n${checked.output}`, evidence);
    try {
      const all = [...(stamp ? await stampedCopies(work, stamp) : []), ...evidence];
      return await finish(runner, open, {
        outcome: "done",
        evidence: all,
        handoff: lastWords ? { summary: lastWords } : undefined,
        ...cost,
      });
    } catch (error) {
      if (!isLoopgateError(error) || error.status !== 409) throw error;
      if (error.code !== "evidence_stale" || !stamp || tries === MOST_TRIES)
        return goOn(`Not done yet: ${error.message}\n${lastWords}`, evidence);
    }
  }
}

/** The summary holds no timings or output: evidence that differed every time would pass for progress. */
async function runCheck({ runner, open, cwd, env, signal }: Work): Promise<{ evidence: Evidence; output: string }> {
  const { check } = open.brief.todo;
  const line = check && runner.checks.get(check.toLowerCase());
  if (!line)
    return {
      evidence: { kind: "run", summary: "The command exited 0. The todo names no check.", passed: true },
      output: "",
    };
  let tail = "";
  const exitCode = await runToEnd({
    argv: ["/bin/sh", "-c", line],
    cwd,
    env,
    stdin: "",
    signal,
    onOutput(stream, text) {
      tail = (tail + text).slice(-8000);
      runner.relay(stream, text);
    },
  });
  const summary = `The check "${check}" ${exitCode === 0 ? "passed" : `failed (exit code ${exitCode ?? "none"})`}.`;
  return { evidence: { kind: check, summary, passed: exitCode === 0 }, output: quotable(tail, env, 1500) };
}

/** Once a todo has evidence with a ref, evidence without one no longer counts. So what the command recorded is stamped too. */
async function stampedCopies({ runner, open: { goal, turn } }: Work, stamp: Stamp): Promise<Evidence[]> {
  const { evidence } = await runner.client.call("todo.get", { goal, todo: turn.todo }, patiently(runner));
  const ours = evidence.filter((one) => one.turn && turn.id.startsWith(one.turn)).toSorted((a, b) => a.seq - b.seq);
  return [...new Map(ours.map((one) => [one.kind, one])).values()]
    .filter((one) => one.passed && !one.ref)
    .map(({ kind, summary, url, metrics }) => ({
      kind,
      summary,
      url: url ?? undefined,
      metrics: metrics ?? undefined,
      ...stamp,
    }));
}
