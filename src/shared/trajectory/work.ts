import type { Trajectory } from "./model.ts";
import { type Span, union, without } from "./spans.ts";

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
