import { gateIn, todoIn } from "../../core/kernel/draft.ts";
import type { Feature } from "../../core/runtime/service.ts";
import { gateFacts } from "../../core/store/facts/commands.ts";
import { reaction } from "../../core/store/transaction.ts";
import { landingOperations } from "./operations.ts";
import { followAnswer, LANDING } from "./rules.ts";

const followAnswers = reaction({
  on: ["gate.answered", "gate.withdrawn"],
  when: ({ data }) => data.cause === LANDING && data.reason !== "goal_closed",
  run: (tx, { goal, gate, todo }, { actor }) =>
    tx.decideAs(actor, goal, gateFacts(gate ?? ""), (draft) => {
      followAnswer(draft, todoIn(draft, todo ?? ""), gateIn(draft, gate ?? ""));
    }),
});

/** The service's half of the merge queue. The half that runs git is `loopgate land`. */
export const landing: Feature<typeof landingOperations> = {
  operations: landingOperations,
  attach: () => ({ reactions: [followAnswers] }),
};
