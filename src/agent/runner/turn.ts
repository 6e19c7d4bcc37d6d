/** One turn, from its lease to its report: prepare the place, let the agent work, prove what it claims, end the turn. */

import { type KeptLease, keepLease } from "../../client/turn.ts";
import type { OpenTurn, TurnReport } from "../../client/types.ts";
import { isLoopgateError, messageOf } from "../../shared/errors.ts";
import { commitStamp } from "../git/git.ts";
import { enterWorktree, markSetUp } from "../git/worktree.ts";
import { runAgentCommand } from "./command.ts";
import { driveHost } from "./drive.ts";
import { NO_COST } from "./meter.ts";
import { promptFor } from "./prompt.ts";
import { endReply, replyOnGate } from "./reply.ts";
import type { AgentEnding, Attempt, LaneStage, Runner, Work } from "./runner.ts";
import { maskFields, quotable } from "./secrets.ts";
import {
  askToTryAgain,
  finish,
  giveBack,
  isForgotten,
  outageOf,
  readTodo,
  readTurn,
  record,
  spend,
  turnAccess,
} from "./service.ts";
import { changeAt, gatherCommits, MAX_SUMMARY_LENGTH, saveTurn } from "./share.ts";
import { runShell } from "./shell.ts";
import { startTranscript } from "./transcript.ts";
import { noteSetupFiles, startVerifier, unmappedCheck, type Verifier } from "./verify.ts";

const withoutAgent = (ending: AgentEnding): Attempt => ({ ending, cost: NO_COST, lastWords: "", denied: [] });

export async function takeTurn(runner: Runner, open: OpenTurn): Promise<AgentEnding | null> {
  const claimed = new AbortController();
  const kept = keepLease(runner.client, open, runner.ttlSeconds, { onClaim: () => claimed.abort() });
  const signal = AbortSignal.any([runner.signal, kept.signal]);
  let cost = NO_COST;
  try {
    if (open.turn.kind === "reply" && runner.host) {
      const replied = await replyOnGate(runner, runner.host, open, signal);
      cost = replied.cost;
      await endReply(runner, open, replied);
      return replied.ending;
    }
    const work = await prepare(runner, open, signal);
    const verifier = startVerifier(work);
    const attempt = await attemptTodo(work, verifier, kept, claimed.signal);
    cost = attempt.cost;
    await endTurn(work, verifier, attempt);
    return attempt.ending;
  } catch (error) {
    const interrupted =
      signal.aborted || isLoopgateError(error, "lease_lost") || (await isForgotten({ runner, open }, error));
    await giveBack({ runner, open }, cost);
    // Any other fault, such as a host that cannot start, would meet the next todo too, so the runner ends.
    if (!interrupted) throw error;
    return null;
  } finally {
    kept.stop();
  }
}

const namesCommit = ({ ref, revision }: { ref: string | null; revision: string | null }) =>
  ref?.includes("#") && /^[\da-f]{7,64}(\+dirty\.|$)/.test(revision ?? "");

async function prepare(runner: Runner, open: OpenTurn, signal: AbortSignal): Promise<Work> {
  const { goal, turn, brief } = open;
  const [{ client, env: turnEnv }, { todo, evidence }] = await Promise.all([
    turnAccess({ runner, open }),
    readTodo({ runner, open }),
  ]);
  const lane = (brief.lane as LaneStage | undefined) ?? null;
  const isReview = turn.kind === "review";
  const subject = isReview ? evidence.findLast((one) => !one.stale && namesCommit(one)) : lane?.subject;
  const commit =
    subject?.ref && subject.revision && namesCommit(subject) ? { ref: subject.ref, revision: subject.revision } : null;
  const judged = isReview || lane?.keeps_subject ? commit : null;

  const start = { at: judged?.revision.replace(/\+.*/, ""), from: commit?.revision.replace(/\+.*/, "") };
  // A monitor watches the checkout as it is now, and not as it was at the monitor's first round.
  if (todo.every_seconds && todo.depends_on.length === 0) start.at ??= (await commitStamp(runner.cwd))?.revision;
  const gathered = runner.worktree ? await gatherCommits(runner, todo, [start.from], signal) : null;
  const commits = { ...start, target: gathered?.target.commit, saved: gathered?.saved, pinned: gathered?.pinned };
  const worktree =
    gathered && (await enterWorktree({ folder: runner.cwd, env: turnEnv, goal, todo, ...commits, signal }));
  worktree?.notes.push(...(gathered?.notes ?? []));
  const cwd = worktree?.cwd ?? runner.cwd;
  if (worktree) runner.log(`Working on the branch ${worktree.branch}, in ${worktree.root}`);
  return {
    runner,
    open,
    lane,
    judged,
    readOnly: isReview || judged !== null,
    client,
    worktree,
    target: gathered?.target ?? null,
    transcript: startTranscript(open),
    cwd,
    env: { ...turnEnv, PWD: cwd, LOOPGATE_REF: (await commitStamp(cwd))?.ref },
    signal,
  };
}

async function attemptTodo(work: Work, verifier: Verifier, lease: KeptLease, claimed: AbortSignal): Promise<Attempt> {
  const { runner, open } = work;
  const { check, every_seconds } = open.brief.todo;
  // A model's work could not be proved, so it is not paid for.
  const obstacle = (runner.host && unmappedCheck(work, check)) || (await setUp(work));
  if (obstacle) {
    // The first time, it may pass, or a peer may fare better. The second time, a person hears the cause.
    if (open.brief.handoff?.summary.startsWith(obstacle.split("\n")[0] ?? ""))
      await askToTryAgain(work, "The runner cannot start work on this todo. Try it again?", obstacle);
    return withoutAgent({ kind: "unfinished", why: obstacle, failed: true });
  }
  if (every_seconds && check) return withoutAgent({ kind: "claim", claim: { outcome: "done" } });

  const prompt = await promptFor(work);
  if (runner.host) return driveHost(work, runner.host, prompt, verifier, lease);
  const attempt = await runAgentCommand(work, prompt, claimed);
  // `done` would end a monitor for good, and exit 0 only says that one round went well.
  if (!every_seconds || attempt.ending.kind !== "claim" || !attempt.ending.by) return attempt;
  return { ...attempt, ending: { kind: "unfinished", why: attempt.lastWords ? "" : "The monitor's command ran." } };
}

/** Runs `--setup` in a worktree that has not had it. Null, or why it failed. */
async function setUp(work: Work): Promise<string | null> {
  const { runner, worktree } = work;
  if (!runner.setup || !worktree?.needsSetup) return null;
  const { failure, output } = await runShell(runner, work, runner.setup, work.signal);
  if (failure) return `The worktree's --setup ${failure}.\n${output}`;
  markSetUp(worktree);
  const left = await noteSetupFiles(work, worktree);
  if (left.length > 0)
    runner.log(
      `Warning: --setup left files that git does not ignore, which will be committed: ${left.slice(0, 10).join(", ")}`,
    );
  return null;
}

async function endTurn(work: Work, verifier: Verifier, { ending, cost, lastWords, denied }: Attempt): Promise<void> {
  const { runner, open, env, worktree } = work;
  const message = lastWords;
  async function save(): Promise<void> {
    for (const remark of await saveTurn(work, message)) verifier.remarks.add(remark);
  }
  const keep = () => verifier.keep().then(save);

  if (!(await readTurn(work)).open) {
    // After any other ending, a peer may be at work in the worktree already.
    await (["blocked", "cancelled"].includes((await readTodo(work)).todo.status) ? keep() : save());
    return spend(work, cost);
  }

  let overflow: string[] = [];
  /** The first part leads. Any other that does not fit becomes a note, so that nothing is cut short or lost. */
  function summary(...first: (string | undefined)[]): string {
    const refused = denied.length > 0 && `It was refused: ${denied.join("; ")}`;
    const parts = [...first, refused, ...verifier.remarks].flatMap((part) =>
      part ? quotable(part, env, MAX_SUMMARY_LENGTH, "start") : [],
    );
    overflow = [];
    return parts.reduce((so, part) => {
      const joined = `${so}\n${part}`.trim();
      if ([...joined].length <= MAX_SUMMARY_LENGTH) return joined;
      overflow.push(part);
      return so;
    }, "");
  }

  /** A review's `continue` sends the work back, and only a verdict may do that. */
  async function goOn(why: string, verdict = false, evidence: TurnReport["evidence"] = []): Promise<void> {
    if (why) runner.log(quotable(why.split("\n")[0] ?? "", env, 300, "start"));
    await keep();
    const handoff = { summary: summary(why, lastWords) || "The turn ended with nothing said." };
    if (verdict || open.turn.kind !== "review")
      return finish(work, { outcome: "continue", evidence, handoff, ...cost });
    await record(work, { handoff });
    await giveBack(work, cost);
  }

  if (ending.kind === "provider") {
    const outage = outageOf(runner, env, ending);
    await keep();
    await giveBack(work, cost, outage);
  } else if (ending.kind === "released") {
    await keep();
    await giveBack(work, cost, ending.why);
  } else if (ending.kind === "unfinished") {
    await goOn(ending.why, ending.verdict);
  } else {
    const { handoff } = ending.claim;
    const stated = typeof handoff?.summary === "string" ? handoff.summary : "";
    // A final message that says more than the handoff is the result. One that says less is a goodbye.
    const words = lastWords.includes(stated)
      ? [lastWords]
      : [stated, lastWords.length > stated.length ? lastWords : ""];
    const fault = await verifier
      .conclude(ending, async (report, commit) => {
        const change = commit && worktree && !work.readOnly ? await changeAt(work, worktree, commit) : null;
        await save();
        const text = summary(...words);
        return {
          ...report,
          handoff: text ? { ...maskFields(handoff ?? {}, env), summary: text } : null,
          change,
          ...cost,
        };
      })
      .catch(async (error: unknown): ReturnType<Verifier["conclude"]> => {
        // Without its diff the work could never land, and the next turn would fare no better.
        if (!isLoopgateError(error, "limit_reached", "too_large")) throw error;
        await askToTryAgain(work, "This todo's diff could not be stored. Try it again?", error.message);
        return { error };
      });
    if (fault) {
      const { code, message } = fault.error;
      lastWords = words.filter(Boolean).join("\n");
      await goOn(code === "not_done" ? message : `Not done yet: ${message}`, fault.verdict, fault.evidence);
    }
  }
  for (const text of overflow) {
    await runner.client
      .call("note.add", { goal: open.goal, todo: open.turn.todo, text })
      .catch((error: unknown) => runner.log(`A note could not be added (${messageOf(error)}): ${text}`));
  }
}
