import { SERVICE } from "../../core/kernel/model.ts";
import type { EventType } from "../../core/kernel/records.ts";
import type { Projected, Projecting, Projector } from "../../core/runtime/projector.ts";
import type { Service } from "../../core/runtime/service.ts";
import { bindingsOf } from "../sql/bindings.ts";
import { hasEventAfter, readGoal } from "../sql/goals.ts";
import { KIND } from "./kinds.ts";
import { nextDigest, quietUntil } from "./schedule.ts";

export const DIGEST_TOPICS = ["goal.updated", "goal.revised", "goal.closed"];

/** What makes a digest worth reading. Turns, leases and the quota's window move without anything having changed. */
const NEWS: EventType[] = [
  "goal.revised",
  "goal.paused",
  "goal.resumed",
  "todo.added",
  "todo.edited",
  "todo.done",
  "todo.blocked",
  "todo.cancelled",
  "todo.reopened",
  "gate.asked",
  "gate.answered",
  "gate.withdrawn",
  "gate.expired",
  "review.requested",
  "review.sent_back",
  "evidence.added",
  "ref.moved",
  "monitor.changed",
  "quota.exhausted",
];

/** A goal's digest schedule. It posts no message itself: it calls `packet.post`, as a person would. */
export function digestProjector(service: Service): Projector {
  async function draw({ projection, now }: Projecting): Promise<Projected> {
    const { sql } = service.database;
    const goal = await readGoal(sql, projection.goal);
    if (!goal?.digest || goal.status === "closed") return { outcome: "gone" };

    // A changed schedule counts from now, so that it does not fire for a time that has just passed.
    const schedule = `${goal.digest} ${goal.time_zone}`;
    const from = (projection.state.schedule ?? schedule) === schedule ? new Date(Number(projection.state.from)) : now;
    const due = nextDigest(goal, from);
    const again = due && due > now ? due : quietUntil(goal, now);
    if (!due || again) return { outcome: "delivered", again, state: { schedule, from: from.getTime() } };

    const isNews = await hasEventAfter(sql, goal.id, goal.packet_seq, NEWS);
    if (isNews && (await bindingsOf(sql, goal.id)).length > 0)
      await service.call("packet.post", { goal: goal.id }, SERVICE);
    return { outcome: "delivered", again: nextDigest(goal, now), state: { schedule, from: now.getTime() } };
  }
  return { kind: KIND.digest, queue: "deliver", draw };
}
