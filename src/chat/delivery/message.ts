/** One chat message, kept equal to a card. Its memory lives in its projection's state. */
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { fingerprint } from "../../core/kernel/fingerprint.ts";
import type { Projecting } from "../../core/runtime/projector.ts";
import type { ProjectionState } from "../../core/store/projections.ts";
import type { Card } from "../cards/card.ts";
import { failedAs } from "../failure.ts";
import { plainerIfRefused } from "../looks.ts";
import type { Posted } from "../platform.ts";
import { Broken, type Line } from "./line.ts";

const Memory = z.object({
  message: z.object({ channel: z.string(), id: z.string(), at: z.number() }).nullable().default(null),
  /** A post that may have arrived. It is stored before the call. */
  attempt: z.object({ key: z.string(), at: z.number() }).nullable().default(null),
  /** The fingerprint of what the message shows, or null if that is not known. */
  shows: z.string().nullable().default(null),
});

export function openMessage({ projection, now, save }: Projecting, line: Line, redraw: boolean) {
  const memory = Memory.parse(projection.state);
  let notes: ProjectionState = projection.state;
  const state = () => ({ ...notes, ...memory });

  async function adopt(posted: Posted, at: number): Promise<void> {
    Object.assign(memory, { message: { ...posted, at }, attempt: null });
    await save(state());
  }

  async function post(card: Card): Promise<void> {
    const earlier = memory.attempt;
    const attempt = earlier ?? { key: randomUUID(), at: now.getTime() };
    const posted = await line.call("post", async (platform) => {
      // A platform that dedupes may answer with the earlier message, which shows the earlier card.
      memory.shows = !earlier || memory.shows === fingerprint([card]) ? fingerprint([card]) : null;
      memory.attempt = attempt;
      await save(state());
      return plainerIfRefused((look) => platform.post(line.channel, card, attempt.key, look)).catch(
        (error: unknown) => {
          if (!earlier && failedAs(error, "wait", "channel", "app", "card")) memory.attempt = null;
          throw error;
        },
      );
    });
    await adopt(posted, attempt.at);
  }

  async function update(message: Posted, card: Card): Promise<void> {
    try {
      await line.call("update", async (platform) => {
        memory.shows = null;
        await save(state());
        await plainerIfRefused((look) => platform.update(message, card, look));
      });
      memory.shows = fingerprint([card]);
    } catch (error) {
      if (!failedAs(error, "gone")) throw error;
      memory.message = null;
    }
  }

  /** Makes the message show `card`. If there is none, or it can no longer be edited, `orPost` says whether to post one. */
  async function show(card: Card, orPost: boolean): Promise<void> {
    if (redraw && memory.message) memory.shows = null;
    const { attempt } = memory;
    if (attempt && line.canLookUp()) {
      const found = await line.call("find", async (platform) =>
        platform.find?.(line.channel, attempt.key, new Date(attempt.at)),
      );
      if (found) await adopt(found, attempt.at);
      else memory.attempt = null;
    }
    // With no look-up, only sending it again can tell where a post that may have arrived is.
    if (!memory.message && (orPost || memory.attempt)) await post(card);
    if (!memory.message || memory.shows === fingerprint([card])) return;
    await update(memory.message, card);
    if (!memory.message && orPost) await post(card);
  }

  /** Leaves `last` in the message's place, if there is a message, and forgets it. */
  async function retire(last?: Card): Promise<void> {
    if (last) await show(last, false);
    Object.assign(memory, { message: null, attempt: null, shows: null });
  }

  return {
    show,
    state,
    retire,
    /** The last word in a channel that has been unbound. A broken channel is left without one. */
    async leave(last?: Card) {
      await retire(last).catch((error: unknown) => (error instanceof Broken ? retire() : Promise.reject(error)));
      return { outcome: "gone" } as const;
    },
    /** When it was posted, or may have been. */
    postedAt: () => (memory.message ?? memory.attempt)?.at,
    /** Keeps the projector's own fields beside the message's. */
    note(more: ProjectionState): void {
      notes = { ...notes, ...more };
    },
  };
}
export type Message = ReturnType<typeof openMessage>;
