/** The runner's calls about one turn. They outlast a restart of the service, unless the runner is itself stopping. */
import type { CallOptions } from "../../client/client.ts";
import { isLoopgateError } from "../../client/errors.ts";
import type { OpenTurn, TurnReport } from "../../client/types.ts";
import type { Runner } from "./runner.ts";
import type { Cost } from "./usage.ts";

export function patiently(runner: Runner): CallOptions {
  return {
    retries: Infinity,
    onRetry(error) {
      if (runner.signal.aborted) throw error;
    },
  };
}

export async function todoOf(runner: Runner, { goal, turn }: OpenTurn) {
  return (await runner.client.call("todo.get", { goal, todo: turn.todo }, patiently(runner))).todo;
}

export async function isStillOpen(runner: Runner, { goal, turn }: OpenTurn): Promise<boolean> {
  return (await runner.client.call("turn.get", { goal }, patiently(runner))).turn?.id === turn.id;
}

/** Whether the command ended the turn itself, as against losing it. In doubt, no. */
export async function endedByHolder(runner: Runner, { goal, turn }: OpenTurn): Promise<boolean> {
  const quickly = { retries: 0, signal: AbortSignal.timeout(3000) };
  const ended = await runner.client.call("turn.get", { goal, turn: turn.id }, quickly).catch(() => null);
  const { outcome, reason } = ended?.turn?.id === turn.id ? ended.turn : {};
  return Boolean(outcome) && outcome !== "expired" && (reason === null || reason === "released");
}

/** If the lease was lost in the meantime, only the cost is recorded. */
export async function finish(runner: Runner, open: OpenTurn, report: TurnReport): Promise<void> {
  try {
    const { todo } = await runner.client.call(
      "turn.finish",
      { ...report, goal: open.goal, turn: open.turn.id },
      patiently(runner),
    );
    runner.log(`Turn ${open.turn.id} ended ${report.outcome}; the todo is ${todo.status}.`);
  } catch (error) {
    if (!isLoopgateError(error, "lease_lost")) throw error;
    await spend(runner, open, { usd: report.usd ?? undefined, tokens: report.tokens ?? undefined });
  }
}

export async function spend(runner: Runner, { goal, turn }: OpenTurn, cost: Cost): Promise<void> {
  await runner.client.call("quota.spend-slot", { goal, turn: turn.id, ...cost }, patiently(runner)).catch(unlessLost);
  runner.log(`Turn ${turn.id} is over.`);
}

/** Frees the todo for peers, as it is. */
export async function giveBack(runner: Runner, open: OpenTurn, cost: Cost, reason?: "rate_limited"): Promise<void> {
  const { goal, turn, lease } = open;
  await runner.client
    .call("todo.release", { goal, todo: turn.todo, fence: lease.fence, reason }, patiently(runner))
    .catch(unlessLost);
  await spend(runner, open, cost);
}

function unlessLost(error: unknown): void {
  if (!isLoopgateError(error, "lease_lost")) throw error;
}
