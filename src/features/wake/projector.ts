/** A wake-up is a projection of one agent's decision in one goal. It says "look", and carries no text from the goal. */
import { z } from "zod";
import { decide, mayRun } from "../../core/kernel/decision.ts";
import { fingerprint } from "../../core/kernel/fingerprint.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import { changesAt, showQuota } from "../../core/operations/outputs/decision.ts";
import { WORK_EVENTS } from "../../core/runtime/hints.ts";
import type { Projected, Projecting, Projector } from "../../core/runtime/projector.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { unrestricted } from "../../core/store/access.ts";
import { findAgent } from "../../core/store/directory.ts";
import { decisionFacts } from "../../core/store/facts/commands.ts";
import { storeFor } from "../../core/store/store.ts";
import { sendWake } from "./send.ts";
import { newsFor } from "./sql.ts";

export const WAKE = "wake";

const MAX_BACKOFF_SECONDS = 3600;
const UNTIL_MENDED_SECONDS = 10 * 366 * 86_400;

const Memory = z.object({
  /** The last event, and the time, that it has looked at. */
  seq: z.number(),
  at: z.number().default(0),
  /** When the clock was next expected to bring work. */
  alarm: z.number().nullable().default(null),
  /** The work that the agent was last told of, while that work is still waiting. */
  told: z.string().nullable().default(null),
});

async function draw(runtime: Runtime, { projection }: Projecting): Promise<Projected> {
  const { sql } = runtime.database;
  const { goal } = projection;
  const agent = await findAgent(sql, projection.subject ?? "");
  if (!agent?.wake_url) return { outcome: "gone" };
  if (!agent.wake_secret) {
    return {
      outcome: "failed",
      error: "It has no wake secret. Set wake_url again with agent.update.",
      seconds: UNTIL_MENDED_SECONDS,
    };
  }
  const state = await storeFor(runtime, unrestricted({ kind: "agent", id: agent.id }))
    .readGoal(goal, decisionFacts)
    .catch((error: unknown) => (error instanceof Refusal ? null : Promise.reject(error)));
  if (!state) return { outcome: "gone" };

  const memory = Memory.parse(projection.state);
  const verdict = decide(state);
  const news = await newsFor(sql, { goal, agent: agent.id, from: memory.seq, to: state.goal.event_seq }, WORK_EVENTS);
  const now = state.now.getTime();

  const work = mayRun(verdict) && verdict.reason !== "own_lease" ? verdict.todo : null;
  const offer = work && `${work.id} ${work.fence} ${work.epoch}`;
  const byClock = (memory.alarm !== null && memory.alarm <= now) || (work?.not_before?.getTime() ?? 0) > memory.at;
  const offered = offer !== null && offer !== memory.told && (news.stirred || byClock);

  if (offered || news.gates.length > 0) {
    const { decision, reason } = verdict;
    const data = {
      goal,
      agent: agent.id,
      decision,
      reason,
      should_run: mayRun(verdict),
      todo: verdict.todo?.id ?? null,
      gates: news.gates,
    };
    const id = `msg_${fingerprint([projection.id, projection.delivered, memory])}`;
    const payload = { type: "agent.wake", timestamp: state.now.toISOString(), data };
    const seconds = Math.min(2 ** projection.attempts, MAX_BACKOFF_SECONDS);
    const status = await sendWake(
      { url: agent.wake_url, secret: agent.wake_secret, id, payload },
      runtime.settings.wakeAllow,
      runtime.stopping,
    ).catch((error: Error) => error);
    if (status === 410)
      return {
        outcome: "failed",
        error: "wake_url answered 410. Set it again with agent.update.",
        seconds: UNTIL_MENDED_SECONDS,
      };
    if (status instanceof Error) return { outcome: "retry", error: status.message, seconds };
    if (status < 200 || status > 299) return { outcome: "retry", error: `wake_url answered ${status}.`, seconds };
  }

  const again = mayRun(verdict) ? null : changesAt(state, (await showQuota(sql, state)).returns_at);
  const told = offered || offer === memory.told ? offer : null;
  return {
    outcome: "delivered",
    state: { seq: state.goal.event_seq, at: now, alarm: again?.getTime() ?? null, told },
    again,
    topics: verdict.decision === "stop" ? [] : undefined,
  };
}

export function wakeProjector(runtime: Runtime): Projector {
  return { kind: WAKE, queue: "wake", draw: (drawing) => draw(runtime, drawing) };
}
