import type { EventType } from "../kernel/records.ts";

/** The events after which an agent that could not run may be able to. */
export const WORK_EVENTS: readonly EventType[] = [
  "goal.updated",
  "goal.revised",
  "goal.resumed",
  "member.set",
  "member.updated",
  "member.removed",
  "todo.added",
  "todo.edited",
  "todo.ready",
  "todo.reopened",
  "review.requested",
  "review.sent_back",
  "review.withdrawn",
  "turn.finished",
  "turn.charged",
  "lease.expired",
  "lease.revoked",
  "gate.answered",
  "gate.withdrawn",
  "gate.expired",
  "quota.returned",
  "monitor.due",
];

const KNOWN = new Set(WORK_EVENTS);

export function makesWork(type: EventType): boolean {
  return KNOWN.has(type);
}
