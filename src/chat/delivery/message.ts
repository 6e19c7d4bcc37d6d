/** One chat message, kept equal to a card. What it remembers lives in its projection's state. */
import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Draft } from "../../core/kernel/draft.ts";
import { fingerprint } from "../../core/kernel/fingerprint.ts";
import type { Projected, Projecting } from "../../core/runtime/projector.ts";
import type { Service } from "../../core/runtime/service.ts";
import type { Projection, ProjectionState } from "../../core/store/projections.ts";
import type { Card } from "../cards/card.ts";
import { failedAs } from "../failure.ts";
import type { Posted } from "../platform.ts";
import { ChannelFault, type ChannelSender } from "./sender.ts";

/** What each kind of message is given in order to draw its card and show it. */
export interface MessageContext {
  service: Service;
  projection: Projection;
  now: Date;
  goal: Draft["goal"];
  sender: ChannelSender;
  message: ReturnType<typeof openMessage>;
  /** False once its channel has been unbound. */
  bound: boolean;
}

/** `topics` is always given, as that is what clears a request to redraw. */
export type Delivered =
  (Extract<Projected, { outcome: "delivered" }> & { topics: readonly string[] }) | { outcome: "gone" };

const Memory = z.object({
  message: z.object({ channel: z.string(), id: z.string(), at: z.number() }).nullable().default(null),
  /** A post that may have arrived. It is stored before the call. */
  attempt: z.object({ key: z.string(), at: z.number() }).nullable().default(null),
  /** The fingerprint of what the message shows, or null if that is not known. */
  shows: z.string().nullable().default(null),
});

export function openMessage({ projection, now, save }: Projecting, sender: ChannelSender, redraw: boolean) {
  const memory = Memory.parse(projection.state);
  let notes: ProjectionState = projection.state;
  const state = () => ({ ...notes, ...memory });

  /** Makes the message show `card`. If there is none, or it can no longer be edited, `orPost` says whether to post one. */
  async function show(card: Card, orPost: boolean): Promise<void> {
    if (redraw && memory.message) memory.shows = null;
    if (memory.attempt && sender.canFind) await findEarlierPost(memory.attempt);
    // With no look-up, only sending it again can tell where a post that may have arrived is.
    if (!memory.message && (orPost || memory.attempt)) await post(card);
    if (!memory.message || memory.shows === fingerprint([card])) return;
    await update(memory.message, card);
    if (!memory.message && orPost) await post(card);
  }

  async function findEarlierPost({ key, at }: { key: string; at: number }): Promise<void> {
    await sender.reserve("find");
    const found = await sender.find(key, new Date(at));
    if (found) await remember(found, at);
    else memory.attempt = null;
  }

  async function post(card: Card): Promise<void> {
    await sender.reserve("post");
    const earlier = memory.attempt;
    const attempt = earlier ?? { key: randomUUID(), at: now.getTime() };
    // A platform that dedupes may answer with the earlier message, which shows the earlier card.
    memory.shows = !earlier || memory.shows === fingerprint([card]) ? fingerprint([card]) : null;
    memory.attempt = attempt;
    await save(state());
    try {
      await remember(await sender.post(card, attempt.key), attempt.at);
    } catch (error) {
      const surelyNotPosted = error instanceof ChannelFault || failedAs(error, "wait", "card");
      if (surelyNotPosted && !earlier) memory.attempt = null;
      throw error;
    }
  }

  async function update(message: Posted, card: Card): Promise<void> {
    await sender.reserve("update");
    memory.shows = null;
    await save(state());
    try {
      await sender.update(message, card);
      memory.shows = fingerprint([card]);
    } catch (error) {
      if (!failedAs(error, "gone")) throw error;
      memory.message = null;
    }
  }

  async function remember(posted: Posted, at: number): Promise<void> {
    Object.assign(memory, { message: { ...posted, at }, attempt: null });
    await save(state());
  }

  /** Leaves `last` in the message's place, if there is a message, and forgets it. */
  async function retire(last?: Card): Promise<void> {
    if (last) await show(last, false);
    Object.assign(memory, { message: null, attempt: null, shows: null });
  }

  /** Retires the message of a channel that has been unbound. A channel with a fault does not get the last card. */
  async function leave(last?: Card): Promise<Delivered> {
    await retire(last).catch((error: unknown) => (error instanceof ChannelFault ? retire() : Promise.reject(error)));
    return { outcome: "gone" };
  }

  return {
    show,
    retire,
    leave,
    state,
    posted: (): Posted | undefined =>
      memory.message ? { channel: memory.message.channel, id: memory.message.id } : undefined,
    /** When it was posted, or may have been. */
    postedAt: () => (memory.message ?? memory.attempt)?.at,
    /** Keeps the fields of the message's kind beside its own. */
    note(more: ProjectionState): void {
      notes = { ...notes, ...more };
    },
  };
}
