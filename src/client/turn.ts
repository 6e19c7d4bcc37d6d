import { isLoopgateError, LoopgateError, messageOf } from "../shared/errors.ts";
import type { Client } from "./client.ts";
import { keepLease } from "./lease.ts";
import type { Input, OpenTurn, Output, TurnReport } from "./types.ts";

export const DEFAULT_TTL_SECONDS = 300;

export interface TurnOptions extends Input<"turn.begin"> {
  signal?: AbortSignal;
}

export type TurnResult =
  | ({ ran: false } & Pick<Output<"turn.begin">, "decision" | "reason" | "next_check_seconds">)
  | ({ ran: true } & Output<"turn.finish">);

/**
 * One turn: begins it if the agent may run, renews the lease while `work` runs, and finishes with what `work` returns.
 * `signal` fires when the work must stop. If `work` throws or its report is refused, the turn ends as `continue`,
 * with the error as its handoff, and the error is thrown on.
 */
export async function withTurn(
  client: Client,
  work: (turn: OpenTurn & { signal: AbortSignal }) => Promise<TurnReport>,
  { signal, ...input }: TurnOptions = {},
): Promise<TurnResult> {
  const goal = input.goal ?? client.goal;
  if (!goal) throw new LoopgateError("invalid_input", "goal: name one here, in createClient or in LOOPGATE_GOAL.", 400);
  const ttl_seconds = input.ttl_seconds ?? DEFAULT_TTL_SECONDS;
  const { decision, reason, next_check_seconds, turn, lease, brief } = await client.call(
    "turn.begin",
    { ...input, goal, ttl_seconds },
    { signal },
  );
  if (!turn || !lease || !brief) return { ran: false, decision, reason, next_check_seconds };

  const open = { goal, turn, lease, brief };
  const kept = keepLease(client, open, ttl_seconds);
  let report: TurnReport | undefined;
  try {
    report = await work({ ...open, signal: signal ? AbortSignal.any([signal, kept.signal]) : kept.signal });
    return { ran: true, ...(await client.call("turn.finish", { ...report, goal, turn: turn.id })) };
  } catch (error) {
    const ids = { goal, turn: turn.id };
    const cost = { usd: report?.usd, tokens: report?.tokens };
    const handoff = { summary: `The turn failed: ${[...messageOf(error)].slice(0, 1000).join("")}` };
    const evidence = isLoopgateError(error, "invalid_input", "too_large") ? undefined : report?.evidence;
    // If neither gets through, the lease ends by itself, and the first error is the one that matters.
    await client
      .call("turn.finish", { ...ids, ...cost, outcome: "continue", evidence, handoff })
      .catch(() => client.call("quota.spend-slot", { ...ids, ...cost }, { retries: 0 }))
      .catch(() => {});
    throw error;
  } finally {
    kept.stop();
  }
}
