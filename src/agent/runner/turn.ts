import { setTimeout as sleep } from "node:timers/promises";
import { briefMarkdown } from "../../client/brief.ts";
import { messageOf } from "../../client/errors.ts";
import { keepLease } from "../../client/lease.ts";
import type { OpenTurn } from "../../client/types.ts";
import { commitStamp } from "../git/stamp.ts";
import { runToEnd } from "../process-tree.ts";
import { commandEnvironment, quotable } from "./environment.ts";
import type { Runner } from "./runner.ts";
import { endedByHolder, finish, giveBack, isStillOpen, spend, todoOf } from "./service.ts";
import { type Findings, startTranscript } from "./transcript.ts";
import { verifyAndFinish } from "./verify.ts";
import { commitLeftovers, enterWorktree, type Worktree } from "./worktree.ts";

/** A turn in progress, and the place where its commands run. */
export interface Work {
  runner: Runner;
  open: OpenTurn;
  cwd: string;
  env: Runner["env"];
  /** The work must stop. */
  signal: AbortSignal;
}

/** A command that has finished its own turn may take this long to wrap up and print its cost. */
const WRAP_UP_MS = 60_000;
const NO_MODEL_CALL = { exitCode: 0, cost: { usd: 0, tokens: 0 }, lastWords: "", failed: false, resetAt: null };

const ENDING = `## Ending this turn

This turn is open already, and its lease is renewed for you: do not begin another. Exit 0 when the todo is done; its check then runs. \
If it is not done, call \`turn_finish\` (or \`loopgate turn finish\`) with \`continue\` or \`blocked\` and a handoff. \
For a decision that is a person's, call \`gate_ask\`, then finish with \`continue\`: a later turn has the answer.`;

export async function takeTurn(runner: Runner, open: OpenTurn): Promise<{ failed: boolean; resetAt: number | null }> {
  const kept = keepLease(runner.client, open, runner.ttlSeconds);
  const signal = AbortSignal.any([runner.signal, kept.signal]);
  try {
    const { work, worktree, run } = await start(runner, open, signal).catch(async (error: unknown) => {
      // No other todo would fare better, so the runner ends.
      await giveBack(runner, open, NO_MODEL_CALL.cost);
      throw error;
    });
    const { cost, resetAt, exitCode } = run;
    const failed = exitCode !== 0 || run.failed;
    const stillOpen = await isStillOpen(runner, open);
    // After any other ending, a peer may be at work in the worktree already.
    const stillOurs = stillOpen || (worktree && (await todoOf(runner, open)).status === "done");
    const unsaved = stillOurs ? await save(worktree, open, failed) : null;
    const lastWords = quotable(run.lastWords, work.env, 1200);

    if (!stillOpen) await spend(runner, open, cost);
    else if (resetAt) await giveBack(runner, open, cost, "rate_limited");
    else if (signal.aborted || failed || unsaved) {
      const why = signal.aborted
        ? `The command was stopped. ${messageOf(signal.reason)}`
        : failed
          ? `The command failed (exit code ${exitCode ?? "none"}).`
          : unsaved;
      await finish(runner, open, {
        outcome: "continue",
        handoff: { summary: `${quotable(why ?? "", work.env, 700)}\n${lastWords}`.trim() },
        ...cost,
      });
    } else await verifyAndFinish(work, lastWords, cost);
    return { failed: failed && !signal.aborted, resetAt };
  } finally {
    kept.stop();
  }
}

async function start(runner: Runner, open: OpenTurn, signal: AbortSignal) {
  const { goal, turn, lease, brief } = open;
  const worktree = runner.worktree ? await enterWorktree(runner.cwd, goal, await todoOf(runner, open)) : null;
  const cwd = worktree?.cwd ?? runner.cwd;
  const env = commandEnvironment(runner.env, {
    PWD: cwd,
    LOOPGATE_URL: runner.client.url,
    LOOPGATE_TOKEN: runner.token,
    LOOPGATE_GOAL: goal,
    LOOPGATE_TODO: turn.todo,
    LOOPGATE_TURN: turn.id,
    LOOPGATE_FENCE: String(lease.fence),
    LOOPGATE_REF: (await commitStamp(cwd))?.ref,
  });
  const work: Work = { runner, open, cwd, env, signal };
  const onlyItsCheck = Boolean(brief.todo.every_seconds && brief.todo.check);
  const ids = `For tools that ask: turn ${turn.id}, todo ${turn.todo}, fence ${lease.fence}.`;
  const prompt = [briefMarkdown(brief), ...(worktree?.notes ?? []), ENDING, ids].join("\n\n");
  return { work, worktree, run: onlyItsCheck ? NO_MODEL_CALL : await runCommand(work, `${prompt}\n`) };
}

async function runCommand(
  { runner, open, cwd, env, signal }: Work,
  stdin: string,
): Promise<Findings & { exitCode: number | null }> {
  const stop = new AbortController();
  const over = new AbortController();
  const stopSoon = async () => {
    const mayWrapUp = !runner.signal.aborted && (await endedByHolder(runner, open));
    if (mayWrapUp)
      await sleep(WRAP_UP_MS, null, { signal: AbortSignal.any([runner.signal, over.signal]) }).catch(() => {});
    stop.abort();
  };
  signal.addEventListener("abort", () => void stopSoon(), { signal: over.signal });
  if (signal.aborted) stop.abort();

  const transcript = startTranscript();
  try {
    const exitCode = await runToEnd({
      argv: runner.command,
      cwd,
      env,
      stdin,
      signal: stop.signal,
      onOutput(stream, text) {
        transcript.write(stream, text);
        runner.relay(stream, text);
      },
    });
    return { ...transcript.end(exitCode, Date.now()), exitCode };
  } catch (error) {
    throw new Error(`Cannot start ${runner.command[0]} (${messageOf(error)}). Check the command after --.`);
  } finally {
    over.abort();
  }
}

/** Null, or why the work could not be committed. */
async function save(worktree: Worktree | null, { brief }: OpenTurn, unfinished: boolean): Promise<string | null> {
  if (!worktree) return null;
  const subject = `${unfinished ? "Unfinished: " : ""}${brief.todo.title}`;
  return commitLeftovers(worktree.root, subject).then(
    () => null,
    (error: unknown) => `The work could not be committed: ${messageOf(error)}`,
  );
}
