import { Cron } from "croner";
import type { Gate, Goal } from "../../core/kernel/model.ts";

/** How much of the time to a gate's deadline passes before each nudge. */
const NUDGE_AT = { reminder: 0.5, escalation: 0.75 };
export type Nudge = keyof typeof NUDGE_AT;

export function nudgeTime(
  { asked_at, deadline_at }: Pick<Gate, "asked_at" | "deadline_at">,
  nudge: Nudge,
): Date | null {
  return deadline_at && new Date(asked_at.getTime() + (deadline_at.getTime() - asked_at.getTime()) * NUDGE_AT[nudge]);
}

/** When the goal's quiet hours end, if `now` is inside them. They may span midnight. */
export function quietUntil(
  { quiet_hours, time_zone }: Pick<Goal, "quiet_hours" | "time_zone">,
  now: Date,
): Date | null {
  if (!quiet_hours) return null;
  const next = (time: string) => {
    const [hour, minute] = time.split(":").map(Number);
    return new Cron(`${minute} ${hour} * * *`, { timezone: time_zone }).nextRun(now);
  };
  const [start, end] = [next(quiet_hours.from), next(quiet_hours.to)];
  return start && end && end < start ? end : null;
}

export function nextDigest({ digest, time_zone }: Pick<Goal, "digest" | "time_zone">, now: Date): Date | null {
  return digest ? new Cron(digest, { timezone: time_zone }).nextRun(now) : null;
}
