import { z } from "zod";
import type { Goal } from "../../core/kernel/model.ts";
import type { Projector } from "../../core/runtime/projector.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { noticeCard, retiredCard, type Silence } from "../cards/notice.ts";
import { wordsFor } from "../cards/words/index.ts";
import { NOTICE_TOPICS } from "./follow.ts";
import { KIND } from "./kinds.ts";
import { messageProjector } from "./projector.ts";
import { findSilence } from "./silence.ts";

const REST_SECONDS = 2;

/** A cause that comes back within this time revives its old card, so that one which flickers does not nag. */
const SAME_CARD_SECONDS = { done: 600, blocked: 600, no_agent: 6 * 3600, quota: 86_400, provider: 3600 };

const Memory = z.object({
  cause: z.enum(["done", "blocked", "no_agent", "quota", "provider"]).optional(),
  about: z.string().optional(),
  /** Whether the card says that its cause holds. */
  standing: z.boolean().default(false),
  /** When it last stopped saying so. */
  over_at: z.number().nullish(),
  ready_since: z.number().nullish(),
});

/** Running out again after an owner added more is news. */
const aboutOf = ({ quota }: Goal, { cause }: Silence) =>
  cause === "quota" ? `quota ${quota.slots} ${quota.usd} ${quota.tokens}` : cause;

/** The one card in a channel that says why its goal is quiet. An owner's direct copy tells only of a provider. */
export function noticeProjector(runtime: Runtime): Projector {
  return messageProjector(runtime, KIND.notice, async ({ goal, message, projection, now, bound }) => {
    const words = wordsFor(goal.language).notice;
    const memory = Memory.parse(projection.state);
    const over = memory.cause && retiredCard(goal, words[memory.cause], words.over);
    if (!bound) return message.leave(over);

    const since = memory.ready_since ? new Date(memory.ready_since) : undefined;
    const { readySince, again, ...found } = await findSilence(runtime.database.sql, goal, now, since);
    const direct = Boolean(projection.state.person);
    const silence = direct && found.silence?.cause !== "provider" ? undefined : found.silence;
    message.note({ ready_since: readySince?.getTime() ?? null });
    if (silence) {
      const about = aboutOf(goal, silence);
      // Each of a runner's retries is a turn, which retires the card for a moment, however long the outage has lasted.
      const from = silence.cause === "provider" ? memory.over_at : message.postedAt();
      const recent = now.getTime() - (from ?? 0) < SAME_CARD_SECONDS[silence.cause] * 1000;
      const same = about === memory.about && (memory.standing || recent);
      if (!same) await message.retire(over);
      message.note({ cause: silence.cause, about, standing: true });
      await message.show(noticeCard(goal, silence), true);
    } else if (over) {
      await message.show(over, false);
      if (memory.standing) message.note({ standing: false, over_at: now.getTime() });
    }
    if (direct && !silence) return { outcome: "delivered", topics: [] };
    return {
      outcome: "delivered",
      topics: goal.status === "closed" ? [] : NOTICE_TOPICS,
      restSeconds: REST_SECONDS,
      again,
    };
  });
}
