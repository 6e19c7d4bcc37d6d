/** Sets of time, as sorted lists of spans that do not touch. In milliseconds. */
export type Span = readonly [from: number, to: number];

export function union(spans: readonly Span[]): Span[] {
  const merged: [number, number][] = [];
  for (const [from, to] of spans.filter((span) => span[1] > span[0]).sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else merged.push([from, to]);
  }
  return merged;
}

function firstEndingAfter(set: readonly Span[], time: number): number {
  let [low, high] = [0, set.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((set[middle] as Span)[1] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function without(spans: readonly Span[], set: readonly Span[]): Span[] {
  return spans.flatMap(([from, to]) => {
    const left: Span[] = [];
    let start = from;
    for (let index = firstEndingAfter(set, from); start < to; index++) {
      const [cutFrom, cutTo] = set[index] ?? [to, to];
      if (cutFrom > start) left.push([start, Math.min(cutFrom, to)]);
      start = cutTo;
    }
    return left;
  });
}

export function secondsIn(spans: readonly Span[]): number {
  return spans.reduce((sum, [from, to]) => sum + to - from, 0) / 1000;
}
