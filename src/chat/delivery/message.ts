/** One chat message, kept equal to a card. Its memory lives in its projection's state. */

import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Draft } from "../../core/kernel/draft.ts";
import { fingerprint } from "../../core/kernel/fingerprint.ts";
import { SERVICE } from "../../core/kernel/model.ts";
import type { Projected, Projecting, Projector } from "../../core/runtime/projector.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { unrestricted } from "../../core/store/access.ts";
import type { Projection, ProjectionState } from "../../core/store/projections.ts";
import { storeFor } from "../../core/store/store.ts";
import type { Card } from "../cards/card.ts";
import { ChatFailure, failedAs, plainerIfRefused } from "../failure.ts";
import type { Posted } from "../platform.ts";
import { isBound } from "../sql/channels.ts";
import { REDRAW } from "../sql/interactions.ts";
import { ChannelFault, type ChannelSender, channelSender, RateLimited } from "./sender.ts";

// What every chat message's projector shares: its goal, its message, and what becomes of a failure.

/** A failed message is woken when its fault is lifted. This is only in case that is missed, and makes no call. */
const PARKED_SECONDS = 6 * 3600;
const LONGEST_PAUSE_SECONDS = 3600;
const MOST_SPREAD_SECONDS = 20;

export interface MessageContext {
  projection: Projection;
  now: Date;
  goal: Draft["goal"];
  sender: ChannelSender;
  message: Message;
  /** False once its channel has been unbound. */
  bound: boolean;
}

/** `topics` is always given, as that is what clears a request to redraw. */
export type Delivered =
  (Extract<Projected, { outcome: "delivered" }> & { topics: readonly string[] }) | { outcome: "gone" };

export const serviceStore = (runtime: Runtime) => storeFor(runtime, unrestricted(SERVICE));

function afterFailure(error: unknown, waits: number, attempts: number): Projected {
  // Messages that keep missing their turn spread out, or a long queue would all ask again at the same moment.
  if (error instanceof RateLimited)
    return { outcome: "later", seconds: error.seconds + Math.random() * Math.min(waits, MOST_SPREAD_SECONDS) };
  if (error instanceof ChannelFault) return { outcome: "failed", error: error.message, seconds: PARKED_SECONDS };
  if (!(error instanceof ChatFailure)) throw error;
  if (error.kind === "card")
    return {
      outcome: "failed",
      error: `${error.message} Even the plainest card was refused.`,
      seconds: LONGEST_PAUSE_SECONDS,
    };
  // A refusal that we do not know may never pass, and each try counts against the plan, so its pauses grow longer.
  const unfamiliar = error.kind === "unknown" && error.code !== "unreachable";
  const seconds = unfamiliar ? Math.min(2 ** (attempts - 1), LONGEST_PAUSE_SECONDS) : error.retryAfterSeconds;
  return { outcome: "retry", error: error.message, seconds };
}

export function messageProjector(
  runtime: Runtime,
  kind: string,
  deliver: (context: MessageContext) => Promise<Delivered>,
): Projector {
  async function draw(drawing: Projecting): Promise<Projected> {
    const { projection, now } = drawing;
    const redraws = projection.topics.flatMap((topic) =>
      topic.startsWith(REDRAW) ? Number(topic.slice(REDRAW.length)) : [],
    );
    const earlyMs = Math.max(...redraws) - now.getTime();
    if (earlyMs > 1) return { outcome: "later", seconds: earlyMs / 1000 };

    const sender = channelSender(runtime, projection);
    const message = openMessage(drawing, sender, redraws.length > 0);
    const { goal } = await serviceStore(runtime).readGoal(projection.goal);
    const bound = Boolean(projection.state.person) || (await isBound(runtime.database.sql, goal.id, sender));
    const waits = Number(projection.state.waits ?? 0);
    const drawn = await deliver({ projection, now, goal, sender, message, bound }).catch((error: unknown) =>
      afterFailure(error, waits, projection.attempts),
    );
    return { ...drawn, state: { ...message.state(), waits: drawn.outcome === "later" ? waits + 1 : 0 } };
  }
  return { kind, queue: "deliver", draw };
}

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

  async function adopt(posted: Posted, at: number): Promise<void> {
    Object.assign(memory, { message: { ...posted, at }, attempt: null });
    await save(state());
  }

  async function post(card: Card): Promise<void> {
    const earlier = memory.attempt;
    const attempt = earlier ?? { key: randomUUID(), at: now.getTime() };
    const posted = await sender.call("post", async (platform) => {
      // A platform that dedupes may answer with the earlier message, which shows the earlier card.
      memory.shows = !earlier || memory.shows === fingerprint([card]) ? fingerprint([card]) : null;
      memory.attempt = attempt;
      await save(state());
      return plainerIfRefused((fidelity) => platform.post(sender.channel, card, attempt.key, fidelity)).catch(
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
      await sender.call("update", async (platform) => {
        memory.shows = null;
        await save(state());
        await plainerIfRefused((fidelity) => platform.update(message, card, fidelity));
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
    if (attempt && sender.canLookUp()) {
      const found = await sender.call("find", async (platform) =>
        platform.find?.(sender.channel, attempt.key, new Date(attempt.at)),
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
      await retire(last).catch((error: unknown) => (error instanceof ChannelFault ? retire() : Promise.reject(error)));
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
