import type { FeatureParts } from "../../core/runtime/feature.ts";
import { WORK_EVENTS } from "../../core/runtime/hints.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import type { Feature } from "../../core/runtime/service.ts";
import { findAgent } from "../../core/store/directory.ts";
import { reaction } from "../../core/store/transaction.ts";
import { WAKE, wakeProjector } from "./projector.ts";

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

function attach(runtime: Runtime): FeatureParts {
  return { reactions: [followAgents], projectors: [wakeProjector(runtime)] };
}

/** Calls an agent that cannot hold a long poll when it has something to do. */
export const wake: Feature = { operations: [], attach };
