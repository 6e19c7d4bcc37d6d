/** What a listener knows of an event from Lark. The Kanban loads this file always, so it must not load the SDK. */
import { z } from "zod";

export const Envelope = z.object({
  header: z.object({
    event_id: z.string(),
    event_type: z.string(),
    token: z.string().optional(),
    create_time: z.coerce.string().optional(),
  }),
  event: z.unknown(),
});
export type Envelope = z.infer<typeof Envelope>;

/** Handles one verified event. What it returns is the reply; if it throws, Lark is told to send the event again. */
export type Listener = (envelope: Envelope) => Promise<object | undefined | void>;

/** Lark gives times in seconds, milliseconds or microseconds, and not always as a number. */
export function secondsSince(time: string | undefined): number | undefined {
  if (!time || !/^\d{10,19}$/.test(time)) return undefined;
  return Date.now() / 1000 - Number(time.slice(0, 10));
}
