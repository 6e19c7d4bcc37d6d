import { z } from "zod";

/** The fields of a row that a reply shows as they are: those that the shape names. Nothing else can slip out. */
export function pick<Row extends object, Shape extends object>(
  row: Row,
  { shape }: { shape: Shape },
): Pick<Row, keyof Row & keyof Shape> {
  const picked: Record<string, unknown> = {};
  for (const field in shape) if (field in row) picked[field] = Reflect.get(row, field);
  return picked as Pick<Row, keyof Row & keyof Shape>;
}

export const Instant = z.iso.datetime();

export function iso(time: Date | null): string | null {
  return time?.toISOString() ?? null;
}
