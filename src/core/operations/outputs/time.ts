import { z } from "zod";

export const Instant = z.iso.datetime();

export function iso(time: Date | null): string | null {
  return time?.toISOString() ?? null;
}
