import { gateIn } from "../../core/kernel/draft.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { type Reaction, reaction } from "../../core/store/transaction.ts";
import { platformsOf } from "../chat.ts";
import { bindingsOf } from "../sql/bindings.ts";
import { DIGEST_TOPICS } from "./digest.ts";
import { followGate, followGateDirectly, followNoticeDirectly } from "./follow.ts";
import { KIND, PRIORITY } from "./kinds.ts";

/** These run in the event's own transaction, so no crash can come between a question and the duty to show it. */
export function chatReactions(runtime: Runtime): Reaction[] {
  return [
    {
      on: ["gate.asked"],
      async run(tx, event, state) {
        const gate = gateIn(state, event.gate ?? "");
        const places = await bindingsOf(tx.sql, event.goal);
        for (const place of places) followGate(tx, gate, place);
        if (places.length === 0) await followGateDirectly(tx, state.goal, gate, platformsOf(runtime));
      },
    },
    reaction({
      on: ["turn.finished"],
      when: ({ data }) => data.reason === "provider",
      async run(tx, event, state) {
        const places = await bindingsOf(tx.sql, event.goal);
        if (places.length === 0) await followNoticeDirectly(tx, state.goal, platformsOf(runtime));
      },
    }),
    {
      on: ["goal.created", "goal.updated", "goal.revised"],
      when: (_event, { goal }) => goal.digest !== null,
      async run(tx, { goal, at }) {
        const state = { from: at.getTime() };
        tx.follow({
          id: `${KIND.digest}:${goal}`,
          goal,
          kind: KIND.digest,
          priority: PRIORITY.digest,
          topics: DIGEST_TOPICS,
          state,
        });
      },
    },
  ];
}
