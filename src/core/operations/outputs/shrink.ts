/** Fits an object into a size by cutting its largest parts first, so that a short field is never cut for a long one's sake. */

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** Cuts text, between characters, until it takes at most `bytes` in JSON. An ellipsis shows the cut. */
export function clip(text: string, bytes: number): string {
  if (jsonBytes(text) <= bytes) return text;
  let kept = "";
  let used = jsonBytes("…");
  for (const character of text) {
    used += jsonBytes(character) - 2;
    if (used > bytes) break;
    kept += character;
  }
  return `${kept}…`;
}

interface Bounds {
  /** For each string, however deep. */
  bytes: number;
  /** For each list, however deep. */
  items: number;
}

/** Long enough for any id, name or time, which must never be cut. */
const LEAST_BYTES = 120;

function bounded<Value>(value: Value, bounds: Bounds): Value {
  if (typeof value === "string") return clip(value, bounds.bytes) as Value;
  if (Array.isArray(value)) return value.slice(0, bounds.items).map((item: unknown) => bounded(item, bounds)) as Value;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, bounded(inner, bounds)])) as Value;
}

function tighter({ bytes, items }: Bounds): Bounds | null {
  if (bytes > LEAST_BYTES) return { bytes: Math.max(LEAST_BYTES, Math.floor(bytes * 0.75)), items };
  return items > 0 ? { bytes, items: Math.floor(items * 0.75) } : null;
}

/** A part with twice the weight may stay twice as large. Returns the result, and the names of the parts that were cut. */
export function shrink<Whole extends object>(
  whole: Whole,
  limit: number,
  weights: Readonly<Record<string, number>>,
): { fitted: Whole; cut: string[] } {
  if (jsonBytes(whole) <= limit) return { fitted: whole, cut: [] };
  const parts = Object.entries(whole).map(([name, value]: [string, unknown]) => {
    const size = jsonBytes(value);
    return { name, value, size, original: size, bounds: { bytes: Math.min(size, limit), items: 200 } as Bounds | null };
  });
  const frame = jsonBytes(whole) - parts.reduce((sum, { size }) => sum + size, 0);
  const share = ({ name, size }: (typeof parts)[number]) => size / (weights[name] ?? 1);

  while (parts.reduce((sum, { size }) => sum + size, frame) > limit) {
    const [largest] = parts.filter(({ bounds }) => bounds).sort((a, b) => share(b) - share(a));
    if (!largest?.bounds) break;
    largest.bounds = tighter(largest.bounds);
    if (largest.bounds) largest.value = bounded(largest.value, largest.bounds);
    largest.size = jsonBytes(largest.value);
  }
  return {
    fitted: Object.fromEntries(parts.map(({ name, value }) => [name, value])) as Whole,
    cut: parts.filter(({ size, original }) => size !== original).map(({ name }) => name),
  };
}
