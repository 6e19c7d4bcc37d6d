/** The model claims, the runner proves: commits the work, runs the check at that commit, and only then reports. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isLoopgateError, LoopgateError, messageOf } from "../../client/errors.ts";
import type { TurnReport } from "../../client/types.ts";
import { changeOf, commitWork, keepWork, setAside } from "../git/commit.ts";
import { type Stamp, treeStamp } from "../git/stamp.ts";
import { runToEnd } from "../process-tree.ts";
import type { Claim, Ending, Work } from "./runner.ts";
import { quotable } from "./secrets.ts";
import { finish, readTodo, record, retryForever } from "./service.ts";

type Evidence = NonNullable<TurnReport["evidence"]>[number];
type Stated = Extract<Ending, { kind: "claim" }>;

/** The check that a host's change gets when its todo names none. */
const DEFAULT_CHECK = "tests";
/** Peers that share a branch may move it while the check runs. */
const MOST_TRIES = 4;

/** Why a claim does not hold. With `final`, the agent gets no second try in this turn. */
export interface Fault {
  error: LoopgateError;
  final?: boolean;
  /** The work itself was found wanting, so in a review this is a verdict. */
  verdict?: boolean;
  /** What to report all the same. */
  evidence?: Evidence[];
}

export interface Verifier {
  /** What git and the runner did that the next reader should know. */
  remarks: Set<string>;
  /** Does all but end the turn. */
  rehearse(claim: Claim, signal: AbortSignal): Promise<Fault | null>;
  /** Ends the turn as claimed, unless there is a fault. `complete` adds the handoff and the cost. */
  conclude(stated: Stated, complete: (report: TurnReport) => TurnReport): Promise<Fault | null>;
  /** Saves unfinished work. */
  keep(): Promise<void>;
}

const notDone = (message: string, more: Omit<Fault, "error"> = {}): Fault => ({
  error: new LoopgateError("not_done", message, 409),
  ...more,
});

export function unmappedCheck({ runner }: Work, check: string | null): string | null {
  if (!check || runner.checks.has(check.toLowerCase())) return null;
  runner.log(`The todo's check "${check}" is not mapped. Start the runner with --check <name>=<command>.`);
  return `This runner has no command for the check "${check}", so it could not be run.`;
}

export function startVerifier(work: Work): Verifier {
  const { runner, open, worktree, lane, cwd } = work;
  const { title } = open.brief.todo;
  const isReview = open.turn.kind === "review";
  /** Here a failure is the turn's result, and mending it is another turn's work. */
  const judges = isReview || lane?.failure_route === true;
  const began = Date.now();
  const remarks = new Set<string>();
  /** The latest check, and the files as it left them. */
  let checked:
    | { name: string; stamp: Stamp | null; left: Stamp | null; evidence: Evidence; output: string }
    | undefined;

  function remark(...sentences: (string | null)[]): void {
    for (const sentence of sentences) if (sentence) remarks.add(sentence);
  }

  /** What a check left behind is not the agent's work. */
  async function onlyLeftovers(): Promise<boolean> {
    return checked !== undefined && checked.left?.revision === (await treeStamp(cwd))?.revision;
  }

  async function keep(): Promise<void> {
    if (!worktree) return;
    if (await onlyLeftovers()) await setAside(worktree).then((where) => where && runner.log(where));
    else if (work.readOnly) remark(await setAside(worktree));
    else remark(...(await keepWork(worktree, `Unfinished: ${title}`)));
  }

  async function commit(signal: AbortSignal): Promise<string | null> {
    if (!worktree) return null;
    if (work.readOnly || (await onlyLeftovers())) await keep();
    if (work.readOnly) return null;
    const { problem, remarks: said } = await commitWork(worktree, title, signal);
    remark(...said);
    return problem && `The work could not be committed. ${quotable(problem, work.env, 1500)}`;
  }

  /** The agent's evidence is about the commit that the runner made, unless it names something else. */
  function stamped(evidence: Claim["evidence"], stamp: Stamp | null): Evidence[] {
    const watches = work.readOnly || open.turn.kind === "monitor";
    const ours = ({ ref }: Evidence) => !ref || (!watches && String(ref).includes("#"));
    // Anything but a list goes on as it is, for the service to refuse by name.
    if (!Array.isArray(evidence)) return evidence ?? [];
    return evidence.map((one) => ({ ...one, ...(ours(one ?? {}) && stamp), source: "agent" }));
  }

  async function stampNow(): Promise<Stamp | null> {
    const stamp = await treeStamp(cwd);
    if (!lane?.keeps_subject) return stamp;
    // A stage's subject may be a draft or a candidate, of which this checkout says nothing.
    return stamp && work.judged && { ...stamp, ref: work.judged.ref };
  }

  async function check(name: string, stamp: Stamp | null, signal: AbortSignal) {
    const unchanged = stamp ? checked?.stamp?.revision === stamp.revision : false;
    if (checked?.name !== name || !(unchanged || rehearsed))
      checked = { name, stamp, ...(await runCheck(work, name, signal)), left: await treeStamp(cwd) };
    return checked;
  }

  /** The outcome stood at the last rehearsal, so outside git, where no revision tells, nothing has changed since. */
  let rehearsed = false;

  async function handIn({ claim, by }: Stated, send: Send, signal: AbortSignal): Promise<Fault | null> {
    const problem = await commit(signal);
    if (problem) return notDone(problem);
    const { todo, evidence: recorded } = await readTodo(work);
    const ownWork = runner.host !== null && !lane && !isReview && !todo.every_seconds;
    const changed = ownWork && (worktree ? (await changeOf(worktree)).files.length > 0 : changedSince(cwd, began));
    const name = todo.check ?? (changed && runner.checks.has(DEFAULT_CHECK) ? DEFAULT_CHECK : null);
    const unmapped = unmappedCheck(work, name);
    if (unmapped) return notDone(unmapped, { final: true });

    let previous: Stamp | null = null;
    for (let tries = 1; ; tries++) {
      const stamp = await stampNow();
      if (stamp && previous?.revision === stamp.revision) {
        // The branch is really here, at a revision that the service thought it had left.
        const revisions = { [stamp.ref]: stamp.revision };
        await runner.client.call("state.refresh", { goal: open.goal, revisions }, retryForever(runner));
      }
      previous = stamp;
      const result = name ? await check(name, stamp, signal) : null;
      if (signal.aborted && !result?.evidence.passed && result) {
        checked = undefined;
        return notDone(`The check was stopped. ${messageOf(signal.reason)}`, { final: true });
      }
      const proof = result ? [{ ...result.evidence, ...stamp }] : [];
      if (result && !result.evidence.passed)
        return notDone(`${result.evidence.summary}\n${result.output}`, {
          final: judges,
          verdict: true,
          evidence: proof,
        });

      const ours = recorded.filter((one) => one.turn && open.turn.id.startsWith(one.turn) && one.source === "agent");
      const theirs = [...(stamp ? stampedCopies(ours, stamp) : []), ...stamped(claim.evidence, stamp)];
      const bare = !result && (by !== undefined || ours.length + theirs.length === 0);
      const evidence = [...theirs, ...proof, ...(bare ? [{ ...bareEvidence(by), ...stamp }] : [])];
      const unproved = ownWork && todo.check !== null && !changed;
      if (unproved) remark("No file was changed, so the check proves nothing, and a person is asked to look.");
      const report: TurnReport = { ...claim, evidence, ...(unproved && { outcome: "review", reviewer: "person" }) };
      const error = await send(report);
      if (!error) return null;
      if (error.code === "evidence_stale" && stamp && !work.readOnly && tries < MOST_TRIES) continue;
      const failing = judges && (error.code === "not_better" || theirs.some(({ passed }) => passed === false));
      const final = failing || ["goal_paused", "goal_closed", "lease_lost"].includes(error.code);
      return { error, final, verdict: failing, evidence: error.status === 409 ? evidence : proof };
    }
  }

  async function prove(stated: Stated, send: Send, signal: AbortSignal): Promise<Fault | null> {
    const { claim } = stated;
    const outcome = String(claim.outcome).trim().toLowerCase();
    if (outcome === "done" || outcome === "review") {
      // The call is tried as it is first, so that a slip in it costs neither a commit nor a check.
      const slip = await sender((report) => ({ ...report, dry_run: true }))({
        ...claim,
        outcome: "continue",
        evidence: stamped(claim.evidence, await stampNow()),
      });
      return slip?.code === "invalid_input" ? { error: slip } : handIn(stated, send, signal);
    }
    await keep();
    const error = await send({ ...claim, evidence: stamped(claim.evidence, await stampNow()) });
    return error && { error };
  }

  type Send = (report: TurnReport) => Promise<LoopgateError | null>;

  function sender(complete: (report: TurnReport) => TurnReport): Send {
    return (report) =>
      finish(work, complete(report)).then(
        () => null,
        (error: unknown) => {
          if (!isLoopgateError(error) || error.retryable || error.status === 401) throw error;
          return error;
        },
      );
  }

  return {
    remarks,
    keep,
    async rehearse(claim, signal) {
      rehearsed = false;
      if (!worktree) checked = undefined;
      const fault = await prove(
        { kind: "claim", claim },
        sender((report) => ({ ...report, dry_run: true })),
        signal,
      );
      // People should see each failure of the check, also one that is then mended.
      const failures = fault?.evidence?.filter(({ source, passed }) => source === "runner" && !passed) ?? [];
      if (failures.length > 0 && !fault?.final) await record(work, { evidence: failures });
      rehearsed = !worktree;
      return fault;
    },
    conclude: (stated, complete) => prove(stated, sender(complete), work.signal),
  };
}

function bareEvidence(by: Stated["by"]): Evidence {
  return by === "script's exit"
    ? { kind: "run", summary: "The command exited 0. The todo names no check.", source: "runner" }
    : { kind: "run", summary: "The agent says that it is done. The todo names no check.", source: "agent" };
}

/** The summary holds no timings or output: evidence that differed every time would pass for progress. */
async function runCheck({ runner, cwd, env }: Work, name: string, signal: AbortSignal) {
  let tail = "";
  const exitCode = await runToEnd({
    argv: ["/bin/sh", "-c", runner.checks.get(name.toLowerCase()) ?? "false"],
    cwd,
    env,
    signal,
    onOutput(stream, text) {
      tail = (tail + text).slice(-8000);
      runner.relay(stream, text);
    },
  });
  const summary = `The check "${name}" ${exitCode === 0 ? "passed" : `failed (exit code ${exitCode ?? "none"})`}.`;
  const evidence: Evidence = { kind: name, summary, passed: exitCode === 0, source: "runner" };
  return { evidence, output: quotable(tail, env, 1500) };
}

/** Once a todo has evidence with a ref, evidence without one no longer counts. So what the agent recorded is stamped too. */
function stampedCopies(recorded: Awaited<ReturnType<typeof readTodo>>["evidence"], stamp: Stamp): Evidence[] {
  return [...new Map(recorded.map((one) => [one.kind, one])).values()]
    .filter((one) => one.passed && !one.ref)
    .map(({ kind, summary, url, metrics }) => ({ kind, summary, url, metrics, ...stamp, source: "agent" }));
}

/** Outside git, only the times of files tell whether any was written. */
function changedSince(folder: string, time: number): boolean {
  return readdirSync(folder, { withFileTypes: true }).some((entry) => {
    const path = join(folder, entry.name);
    if (entry.name === "node_modules" || entry.isSymbolicLink()) return false;
    return entry.isDirectory() ? changedSince(path, time) : statSync(path).mtimeMs >= time;
  });
}
