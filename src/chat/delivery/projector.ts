/** What every chat message's projector shares: its goal, its message, and what becomes of a failure. */
import type { Draft } from "../../core/kernel/draft.ts";
import { SERVICE } from "../../core/kernel/model.ts";
import type { Projected, Projecting, Projector } from "../../core/runtime/projector.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { unrestricted } from "../../core/store/access.ts";
import type { Projection } from "../../core/store/projections.ts";
import { storeFor } from "../../core/store/store.ts";
import { ChatFailure } from "../failure.ts";
import { isBound } from "../sql/bindings.ts";
import { REDRAW } from "../sql/cards.ts";
import { Broken, type Line, NotYet, openLine } from "./line.ts";
import { type Message, openMessage } from "./message.ts";

/** A failed message is woken when its fault is lifted. This is only in case that is missed, and makes no call. */
const PARKED_SECONDS = 6 * 3600;
const LONGEST_PAUSE_SECONDS = 3600;
const MOST_SPREAD_SECONDS = 20;

export interface Canvas {
  projection: Projection;
  now: Date;
  goal: Draft["goal"];
  line: Line;
  message: Message;
  /** False once its channel has been unbound. */
  bound: boolean;
}

/** `topics` is always given, as that is what clears a request to redraw. */
export type Painted =
  (Extract<Projected, { outcome: "delivered" }> & { topics: readonly string[] }) | { outcome: "gone" };

export const serviceStore = (runtime: Runtime) => storeFor(runtime, unrestricted(SERVICE));

function afterFailure(error: unknown, waits: number, attempts: number): Projected {
  // Messages that keep missing their turn spread out, or a long queue would all ask again at the same moment.
  if (error instanceof NotYet)
    return { outcome: "later", seconds: error.seconds + Math.random() * Math.min(waits, MOST_SPREAD_SECONDS) };
  if (error instanceof Broken) return { outcome: "failed", error: error.message, seconds: PARKED_SECONDS };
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
  paint: (canvas: Canvas) => Promise<Painted>,
): Projector {
  async function draw(drawing: Projecting): Promise<Projected> {
    const { projection, now } = drawing;
    const redraws = projection.topics.flatMap((topic) =>
      topic.startsWith(REDRAW) ? Number(topic.slice(REDRAW.length)) : [],
    );
    const earlyMs = Math.max(...redraws) - now.getTime();
    if (earlyMs > 1) return { outcome: "later", seconds: earlyMs / 1000 };

    const line = openLine(runtime, projection);
    const message = openMessage(drawing, line, redraws.length > 0);
    const { goal } = await serviceStore(runtime).readGoal(projection.goal);
    const bound = Boolean(projection.state.person) || (await isBound(runtime.database.sql, goal.id, line));
    const waits = Number(projection.state.waits ?? 0);
    const drawn = await paint({ projection, now, goal, line, message, bound }).catch((error: unknown) =>
      afterFailure(error, waits, projection.attempts),
    );
    return { ...drawn, state: { ...message.state(), waits: drawn.outcome === "later" ? waits + 1 : 0 } };
  }
  return { kind, queue: "deliver", draw };
}
