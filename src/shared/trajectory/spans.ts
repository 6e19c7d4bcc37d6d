import type { Trajectory } from "./model.ts";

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

type Timeline = Pick<Trajectory, "from" | "to" | "turns" | "gates">;

/** The part of something that falls in the period. What has not ended runs to the period's end. */
export function spanIn({ from, to }: Pick<Trajectory, "from" | "to">, began: string, ended: string | null): Span {
  const clamp = (time: string) => Math.min(Math.max(Date.parse(time), Date.parse(from)), Date.parse(to));
  return [clamp(began), clamp(ended ?? to)];
}

/** For each turn, when it was at work. An agent that holds its lease while a gate covers its todo is waiting. */
export function workSpans(timeline: Timeline): Span[][] {
  const covers = new Map<number | "goal" | null, Span[]>();
  for (const { blocks, todo, asked_at, closed_at } of timeline.gates) {
    if (blocks === "nothing") continue;
    const covered = blocks === "goal" ? blocks : todo;
    const spans = covers.get(covered) ?? [];
    spans.push(spanIn(timeline, asked_at, closed_at));
    covers.set(covered, spans);
  }
  for (const [covered, spans] of covers) covers.set(covered, union(spans));
  return timeline.turns.map(({ todo, began_at, ended_at }) =>
    without(without([spanIn(timeline, began_at, ended_at)], covers.get("goal") ?? []), covers.get(todo) ?? []),
  );
}
