/** The model claims, the runner proves: commits the work, runs the check at that commit, and only then reports. */

import { fstatSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { TurnReport } from "../../client/types.ts";
import { isLoopgateError, LoopgateError, messageOf } from "../../shared/errors.ts";
import { RUNNER_FILES } from "../../shared/files.ts";
import { readRecord, recordPath, writeRecord } from "../cli/private-files.ts";
import { changeOf, commitWork, keepWork, setAside } from "../git/commit.ts";
import { gitOrNull, type Stamp, treeStamp } from "../git/git.ts";
import type { Worktree } from "../git/worktree.ts";
import type { AgentEnding, StatedOutcome, Work } from "./runner.ts";
import { quotable } from "./secrets.ts";
import { finish, readTodo, record, retryForever } from "./service.ts";
import { storeForTurn } from "./share.ts";
import { runShell } from "./shell.ts";

type Evidence = NonNullable<TurnReport["evidence"]>[number];
type Stated = Extract<AgentEnding, { kind: "claim" }>;

/** The check that a host's change gets when its todo names none. */
export const DEFAULT_CHECK = "tests";
/** Peers that share a branch may move it while the check runs. */
const MOST_TRIES = 4;
const NOTHING_CHANGED = "No file was changed, so the check proves nothing, and a person is asked to look.";

/** Why a claim does not hold. With `final`, the agent gets no second try in this turn. */
interface ProofFailure {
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
  rehearse(claim: StatedOutcome, signal: AbortSignal): Promise<ProofFailure | null>;
  /** Ends the turn as claimed, unless there is a fault. `complete` adds the rest, given the commit that is handed in. */
  conclude(
    stated: Stated,
    complete: (report: TurnReport, commit: string | null) => Promise<TurnReport>,
  ): Promise<ProofFailure | null>;
  /** Saves unfinished work. */
  keep(): Promise<void>;
}

const notDone = (message: string, more: Omit<ProofFailure, "error"> = {}): ProofFailure => ({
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
  /** The files as the latest check left them. */
  let afterCheck: Stamp | null = null;
  /** The commit that was last checked, whatever the check or the agent has done to the branch since. */
  let proved: string | null = null;
  /** How the latest rehearsal ended, and the files as they were then. */
  let rehearsal: { fault: ProofFailure | null; report?: TurnReport; files: Stamp | null } | undefined;

  function remark(...sentences: (string | null)[]): void {
    for (const sentence of sentences) if (sentence) remarks.add(sentence);
  }

  /** What a check left behind is not the agent's work. */
  async function clearLeftovers(): Promise<void> {
    if (!worktree || !afterCheck?.revision.includes("+dirty")) return;
    if (afterCheck.revision === (await treeStamp(cwd))?.revision)
      runner.log(`After the check: ${await setAside(worktree)}`);
  }

  async function keep(): Promise<void> {
    if (!worktree) return;
    await clearLeftovers();
    if (work.readOnly) remark(await setAside(worktree));
    else remark(...(await keepWork(worktree, `Unfinished: ${title}`)));
  }

  /** Null, or what stands in the way of a commit. */
  async function commit(signal: AbortSignal): Promise<string | null> {
    if (!worktree || work.readOnly) return keep().then(() => null);
    await clearLeftovers();
    const { problem, remarks: said } = await commitWork(worktree, title, signal);
    remark(...said);
    return problem && quotable(problem, work.env, 1500, "start");
  }

  /** Runs the check at the present revision, and sends the claim with all its evidence. */
  async function handIn({ claim, by }: Stated, send: Send, signal: AbortSignal): Promise<ProofFailure | null> {
    const problem = await commit(signal);
    if (problem) return notDone(problem);
    const { todo, evidence: earlier } = await readTodo(work);
    const recorded = earlier.filter(({ turn, source }) => turn && open.turn.id.startsWith(turn) && source === "agent");
    const ownWork = runner.host !== null && !lane && !isReview && !todo.every_seconds;
    const since = open.brief.tried.length > 0 ? Date.parse(todo.created_at) : began;
    const files = ownWork ? await changedFiles(work, since) : {};
    const changed = Object.keys(files).length > 0;
    // A failure from an earlier try is still owed a pass, even if nothing has changed since.
    const needsDefault = changed || todo.failing.includes(DEFAULT_CHECK);
    const check = todo.check ?? (needsDefault && runner.checks.has(DEFAULT_CHECK) ? DEFAULT_CHECK : null);
    const unmapped = unmappedCheck(work, check);
    if (unmapped) return notDone(unmapped, { final: true });
    remarks.delete(NOTHING_CHANGED);

    let proof: Evidence[] = [];
    let previous: Stamp | null = null;
    for (let tries = 1; ; tries++) {
      const stamp = await stampOf(work);
      if (stamp && previous?.revision === stamp.revision) {
        // The branch is really here, at a revision that the service thought it had left.
        const revisions = { [stamp.ref]: stamp.revision };
        await runner.client.call("state.refresh", { goal: open.goal, revisions }, retryForever(runner));
      } else if (check) {
        const { evidence, output } = await runCheck(work, check, signal);
        [proof, afterCheck] = [[{ ...evidence, ...stamp }], await treeStamp(cwd)];
        if (!evidence.passed && signal.aborted)
          return notDone(`The check was stopped. ${messageOf(signal.reason)}`, { final: true });
        if (!evidence.passed)
          return notDone(`${evidence.summary}\n${output}`, { final: judges, verdict: true, evidence: proof });
      }
      previous = stamp;
      proved = stamp?.revision.replace(/\+.*/, "") ?? null;
      const needsPerson = ownWork && todo.check !== null && !anyUntouchedSince(files);
      if (needsPerson) remarks.add(NOTHING_CHANGED);

      const theirs = [...stampedCopies(recorded, stamp), ...stamped(work, claim.evidence, stamp)];
      const bare = !check && (by !== undefined || recorded.length + theirs.length === 0);
      const evidence = [...theirs, ...proof, ...(bare ? [{ ...bareEvidence(by), ...stamp }] : [])];
      const error = await send({ ...claim, evidence, ...(needsPerson && { outcome: "review", reviewer: "person" }) });
      if (!error) return null;
      if (error.code === "evidence_stale" && stamp && !work.readOnly && tries < MOST_TRIES) continue;
      const failing = judges && (error.code === "not_better" || theirs.some(({ passed }) => passed === false));
      const final = failing || ["goal_paused", "goal_closed", "lease_lost"].includes(error.code);
      return { error, final, verdict: failing, evidence: error.status === 409 ? evidence : proof };
    }
  }

  async function prove(stated: Stated, send: Send, signal: AbortSignal): Promise<ProofFailure | null> {
    const { claim } = stated;
    if (handsIn(claim)) return handIn(stated, send, signal);
    await keep();
    const error = await send({ ...claim, evidence: stamped(work, claim.evidence, await stampOf(work)) });
    return error && { error };
  }

  return {
    remarks,
    keep,
    async rehearse(claim, signal) {
      // The call is tried as it is first, so that a slip in it costs neither a commit nor a check.
      const evidence = stamped(work, claim.evidence, await stampOf(work));
      const slip = await refusalOf(work, {
        ...claim,
        evidence,
        ...(handsIn(claim) && { outcome: "continue" }),
        dry_run: true,
      });
      let report: TurnReport | undefined;
      const send: Send = (sent) => refusalOf(work, { ...(report = sent), dry_run: true });
      let fault =
        slip?.code === "invalid_input" ? { error: slip } : await prove({ kind: "claim", claim }, send, signal);
      // People should see each failure of the check, also one that is then mended.
      if (fault?.error.code === "not_done" && fault.evidence) {
        await record(work, { evidence: fault.evidence });
        fault = { ...fault, evidence: [] };
      }
      rehearsal = { fault, report, files: await treeStamp(cwd) };
      return fault;
    },
    async conclude(stated, complete) {
      const send: Send = async (report) => refusalOf(work, await complete(report, handsIn(report) ? proved : null));
      if (rehearsal?.fault) return rehearsal.fault;
      if (rehearsal?.report && rehearsal.files?.revision === (await treeStamp(cwd))?.revision) {
        await clearLeftovers();
        const error = await send(rehearsal.report);
        return error && { error, evidence: rehearsal.report.evidence ?? [] };
      }
      return prove(stated, send, work.signal);
    },
  };
}

type Send = (report: TurnReport) => Promise<LoopgateError | null>;

function refusalOf(work: Work, report: TurnReport): ReturnType<Send> {
  return finish(work, report).then(
    () => null,
    (error: unknown) => {
      if (!isLoopgateError(error) || error.retryable || error.status === 401) throw error;
      return error;
    },
  );
}

/** The service forgives case and spaces in an outcome, so " Done" must get the check too. */
function handsIn({ outcome }: StatedOutcome): boolean {
  return ["done", "review"].includes(String(outcome).trim().toLowerCase());
}

async function stampOf({ cwd, lane, judged }: Work): Promise<Stamp | null> {
  const stamp = await treeStamp(cwd);
  if (!lane?.keeps_subject) return stamp;
  // A stage's subject may be a draft or a candidate, of which this checkout says nothing.
  return stamp && judged && { ...stamp, ref: judged.ref };
}

/** The agent's evidence is about the commit that the runner made, unless it names something else. */
function stamped({ readOnly, open }: Work, evidence: StatedOutcome["evidence"], stamp: Stamp | null): Evidence[] {
  // Anything but a list goes on as it is, for the service to refuse by name.
  if (!Array.isArray(evidence)) return evidence ?? [];
  const reportsOnOthers = readOnly || open.turn.kind === "monitor";
  const isOurs = (ref: unknown) => !ref || (!reportsOnOthers && typeof ref === "string" && ref.includes("#"));
  return evidence.map((one) => ({ ...one, ...(isOurs(one?.ref) && stamp), source: "agent" }));
}

function bareEvidence(by: Stated["by"]): Evidence {
  return by === "script's exit"
    ? { kind: "run", summary: "The command exited 0. The todo names no check.", source: "runner" }
    : { kind: "run", summary: "The agent says that it is done. The todo names no check.", source: "agent" };
}

/** The summary holds no timings or output: evidence that differed every time would pass for progress. */
async function runCheck(work: Work, name: string, signal: AbortSignal) {
  const line = work.runner.checks.get(name.toLowerCase()) ?? "false";
  const { failure, output, log } = await runShell(work.runner, work, line, signal);
  const summary = `The check "${name}" ${failure ?? "passed"}.`;
  work.transcript.step(summary);
  const file = await storeForTurn(work, RUNNER_FILES.log, `${log.trimEnd()}\n\n${summary}`);
  const evidence: Evidence = {
    kind: name,
    summary,
    passed: failure === null,
    source: "runner",
    attachments: file ? [file] : [],
  };
  return { evidence, output };
}

/** Once a todo has evidence with a ref, evidence without one no longer counts. So what the agent recorded is stamped too. */
function stampedCopies(recorded: Awaited<ReturnType<typeof readTodo>>["evidence"], stamp: Stamp | null): Evidence[] {
  if (!stamp) return [];
  return [...new Map(recorded.map((one) => [one.kind, one])).values()]
    .filter((one) => one.passed && !one.ref)
    .map(({ kind, summary, url, metrics, attachments }) => {
      return { kind, summary, url, metrics, attachments: attachments.map(({ id }) => id), ...stamp, source: "agent" };
    });
}

// Tells whether the agent itself changed a file, as against `--setup`, the check or the runner's own log.

/** When each file was last written, by its whole path. A deleted file has 0. */
type WriteTimes = Record<string, number>;

const writtenAt = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const timesOf = (paths: string[]): WriteTimes => Object.fromEntries(paths.map((path) => [path, writtenAt(path)]));
const setupRecord = ({ runner }: Work, { root }: Worktree) => recordPath(runner.env, "setup-files", root);

/** Remembers, for this and later turns, the files that `--setup` has left and that git does not ignore. Returns their names. */
export async function noteSetupFiles(work: Work, worktree: Worktree): Promise<string[]> {
  const listed = await gitOrNull(worktree.root, "ls-files", "-z", "--modified", "--others", "--exclude-standard");
  const names = listed?.split("\0").filter(Boolean) ?? [];
  if (names.length > 0)
    writeRecord(setupRecord(work, worktree), timesOf(names.map((name) => join(worktree.root, name))));
  return names;
}

/** The files that the todo's turns have changed. Outside git, only their times tell, so `since` is when the work began. */
async function changedFiles(work: Work, since: number): Promise<WriteTimes> {
  const { worktree, cwd } = work;
  if (!worktree) {
    const logs = [1, 2].map((stream) => fstatSync(stream).ino);
    return timesOf(filesUnder(cwd).filter((path) => writtenAt(path) >= since && !logs.includes(lstatSync(path).ino)));
  }
  const bySetup = readRecord<WriteTimes>(setupRecord(work, worktree)) ?? {};
  const paths = (await changeOf(worktree)).files.map((name) => join(worktree.root, name));
  return timesOf(paths.filter((path) => bySetup[path] !== writtenAt(path)));
}

/** A file that the check has just written again is the check's output, although the agent's run of it came first. */
function anyUntouchedSince(files: WriteTimes): boolean {
  return Object.entries(files).some(([path, time]) => writtenAt(path) === time);
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (entry.name === "node_modules") return [];
    return entry.isDirectory() ? filesUnder(join(folder, entry.name)) : join(folder, entry.name);
  });
}
