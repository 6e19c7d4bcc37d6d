import type { Following } from "../../core/store/projections.ts";
import { GATE_CARD } from "../../core/store/reads/deliveries.ts";
import type { Place } from "../sql/bindings.ts";

/** Chat's projections. These names are stored. */
export const KIND = {
  gate: GATE_CARD,
  nudge: "chat.nudge",
  packet: "chat.packet",
  notice: "chat.notice",
  digest: "chat.digest",
  board: "chat.board",
} as const;

/** Lower goes first. */
export const PRIORITY = { gate: 1, nudge: 2, packet: 3, notice: 3, digest: 5, board: 7 };

/** A message in one place. `name` tells it from the others of its kind there. */
export function messageAt(
  kind: keyof typeof KIND,
  goal: string,
  { platform, channel }: Place,
  name = "",
): Omit<Following, "topics"> {
  const id = [KIND[kind], goal, platform, channel, name].join(":");
  return { id, goal, kind: KIND[kind], platform, channel, priority: PRIORITY[kind] };
}
