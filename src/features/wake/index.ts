import type { Module } from "../../core/runtime/feature.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { WORK_EVENTS } from "../../core/runtime/work-events.ts";
import { findAgent } from "../../core/store/directory.ts";
import type { Reaction } from "../../core/store/transaction.ts";
import { WAKE, wakeProjector } from "./projector.ts";

const followAgents: Reaction = {
  on: ["member.set", "member.updated"],
  when: ({ data }) => data.kind === "agent",
  async run(tx, { goal, seq, at, data }) {
    const agent = await findAgent(tx.sql, data.id as string);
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
};

export function wakeModule(runtime: Runtime): Module {
  return { reactions: [followAgents], projectors: [wakeProjector(runtime)] };
}
