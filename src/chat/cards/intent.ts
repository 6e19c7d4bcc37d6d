import { z } from "zod";

const goal = z.string().max(64);
const id = z.string().max(200);

/**
 * What a button asks for. It travels through the platform and back, so it carries ids only, and no rights: those
 * are checked when it returns. Buttons outlive releases, so a shape here is never changed or removed.
 */
export const Intent = z.discriminatedUnion("do", [
  /** `list` is set on a list of gates, which is drawn again after the press: one goal's, or all of the person's. */
  z.object({ do: z.literal("answer"), goal, gate: id, option: id, list: z.enum(["goal", "home"]).optional() }),
  z.object({ do: z.literal("pause"), goal }),
  z.object({ do: z.literal("resume"), goal }),
  z.object({ do: z.literal("close"), goal }),
  z.object({ do: z.literal("connect"), goal }),
  z.object({ do: z.literal("add"), goal }),
  z.object({ do: z.literal("reopen"), goal, todo: id }),
  /** Raises a limit `to` a figure, not by one, so that two people pressing add once. */
  z.object({ do: z.literal("raise"), goal, limit: z.enum(["slots", "usd", "tokens"]), to: z.number() }),
]);
export type Intent = z.infer<typeof Intent>;
