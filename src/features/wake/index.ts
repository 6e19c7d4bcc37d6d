/**
 * A wake-up is a projection of one agent's decision in one goal. It says "look", and carries no text from the goal.
 */
import { z } from "zod";
import { decide, mayRun } from "../../core/kernel/decision.ts";
import { fingerprint } from "../../core/kernel/fingerprint.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import { changesAt, showQuota } from "../../core/operations/outputs/decision.ts";
import { WORK_EVENTS } from "../../core/runtime/hints.ts";
import type { Projected, Projecting } from "../../core/runtime/projector.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import type { Feature } from "../../core/runtime/service.ts";
import { unrestricted } from "../../core/store/access.ts";
import { findAgent } from "../../core/store/directory.ts";
import { decisionFacts } from "../../core/store/facts/commands.ts";
import { storeFor } from "../../core/store/store.ts";
import { reaction } from "../../core/store/transaction.ts";
import { backoff } from "../../shared/backoff.ts";
import { sendWake } from "./send.ts";
import { changesByOthers } from "./sql.ts";

const WAKE = "wake";

const MAX_BACKOFF_SECONDS = 3600;
const UNTIL_MENDED_SECONDS = 10 * 366 * 86_400;

const WakeState = z.object({
  /** The last event, and the time, that it has looked at. */
  seq: z.number(),
  at: z.number().default(0),
  /** When the clock was next expected to bring work. */
  alarm: z.number().nullable().default(null),
  /** The work that the agent was last told of, while that work is still waiting. */
  told: z.string().nullable().default(null),
});

const untilMended = (error: string): Projected => ({ outcome: "failed", error, seconds: UNTIL_MENDED_SECONDS });

async function draw(runtime: Runtime, { projection }: Projecting): Promise<Projected> {
  const { sql } = runtime.database;
  const { goal } = projection;
  const agent = await findAgent(sql, projection.subject ?? "");
  if (!agent?.wake_url) return { outcome: "gone" };
  if (!agent.wake_secret) return untilMended("It has no wake secret. Set wake_url again with agent.update.");
  const state = await storeFor(runtime, unrestricted({ kind: "agent", id: agent.id }))
    .readGoal(goal, decisionFacts)
    .catch((error: unknown) => (error instanceof Refusal ? null : Promise.reject(error)));
  if (!state) return { outcome: "gone" };

  const last = WakeState.parse(projection.state);
  const verdict = decide(state);
  const changes = await changesByOthers(
    sql,
    { goal, agent: agent.id, from: last.seq, to: state.goal.event_seq },
    WORK_EVENTS,
  );
  const now = state.now.getTime();

  const work = mayRun(verdict) && verdict.reason !== "own_lease" ? verdict.todo : null;
  const offer = work && `${work.id} ${work.fence} ${work.epoch}`;
  const byClock = (last.alarm !== null && last.alarm <= now) || (work?.not_before?.getTime() ?? 0) > last.at;
  const offered = offer !== null && offer !== last.told && (changes.may_have_work || byClock);

  if (offered || changes.gates.length > 0) {
    const { decision, reason } = verdict;
    const data = {
      goal,
      agent: agent.id,
      decision,
      reason,
      should_run: mayRun(verdict),
      todo: verdict.todo?.id ?? null,
      gates: changes.gates,
    };
    const id = `msg_${fingerprint([projection.id, projection.delivered, last])}`;
    const payload = { type: "agent.wake", timestamp: state.now.toISOString(), data };
    const seconds = backoff(projection.attempts, 1, MAX_BACKOFF_SECONDS);
    const status = await sendWake(
      { url: agent.wake_url, secret: agent.wake_secret, id, payload },
      runtime.settings.wakeAllow,
      runtime.stopping,
    ).catch((error: Error) => error);
    if (status === 410) return untilMended("wake_url answered 410. Set it again with agent.update.");
    if (status instanceof Error) return { outcome: "retry", error: status.message, seconds };
    if (status < 200 || status > 299) return { outcome: "retry", error: `wake_url answered ${status}.`, seconds };
  }

  const again = mayRun(verdict) ? null : changesAt(state, (await showQuota(sql, state)).returns_at);
  const told = offered || offer === last.told ? offer : null;
  return {
    outcome: "delivered",
    state: { seq: state.goal.event_seq, at: now, alarm: again?.getTime() ?? null, told },
    again,
    topics: verdict.decision === "stop" ? [] : undefined,
  };
}

const followAgents = reaction({
  on: ["member.set", "member.updated"],
  when: ({ data }) => data.kind === "agent",
  async run(tx, { goal, seq, at, data }) {
    const agent = await findAgent(tx.sql, data.id);
    if (!agent?.wake_url) return;
    const state = { seq: seq - 1, at: at.getTime() };
    tx.follow({
      id: `${WAKE}:${goal}:${agent.id}`,
      goal,
      kind: WAKE,
      subject: agent.id,
      topics: [...WORK_EVENTS, "goal.closed"],
      state,
    });
  },
});

/** Calls an agent that cannot hold a long poll when it has something to do. */
export const wake: Feature = {
  operations: [],
  attach: (runtime) => ({
    reactions: [followAgents],
    projectors: [{ kind: WAKE, queue: "wake", draw: (drawing) => draw(runtime, drawing) }],
  }),
};
