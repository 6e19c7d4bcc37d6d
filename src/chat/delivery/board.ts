import type { Projector } from "../../core/runtime/projector.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { boardCard } from "../cards/board.ts";
import { retiredCard } from "../cards/notice.ts";
import { wordsFor } from "../cards/words/index.ts";
import { chatOf } from "../chat.ts";
import { boardFacts } from "../facts.ts";
import { BOARD_TOPICS } from "./follow.ts";
import { KIND } from "./kinds.ts";
import { messageProjector } from "./projector.ts";

/** Changes within this time become one edit, so a board costs at most seven in any minute. */
const REST_SECONDS = 10;

export function boardProjector(runtime: Runtime): Projector {
  return messageProjector(runtime, KIND.board, async ({ goal, message, line, bound }) => {
    const words = wordsFor(goal.language);
    if (!bound) return message.leave(retiredCard(goal, words.board.title, words.gate.unbound));
    await message.show(boardCard(await boardFacts(runtime, goal)), true);
    const rationed = (await chatOf(runtime).boardRestSeconds[line.platform]?.()) ?? 0;
    return { outcome: "delivered", topics: BOARD_TOPICS, restSeconds: Math.max(REST_SECONDS, rationed) };
  });
}
