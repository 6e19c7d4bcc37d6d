/** Divides a trajectory's period into the time worked and the time waited, by cause. */

import type { Trajectory, WaitCause } from "../../shared/trajectory/model.ts";
import { type Span, secondsIn, union, without } from "../../shared/trajectory/spans.ts";
import { spanIn, workSpans } from "../../shared/trajectory/work.ts";
import type { HaltRow } from "./sql.ts";

type Timeline = Pick<Trajectory, "from" | "to" | "turns" | "gates">;

function halted(timeline: Timeline, halts: readonly HaltRow[], begins: HaltRow["type"], ends: HaltRow["type"]): Span[] {
  const changes = halts.filter(({ type }) => type === begins || type === ends);
  return changes.flatMap(({ type, at }, index) =>
    type === begins ? [spanIn(timeline, at.toISOString(), changes[index + 1]?.at.toISOString() ?? null)] : [],
  );
}

export function divideTime(
  timeline: Timeline,
  halts: readonly HaltRow[],
): Pick<Trajectory, "seconds" | "agent_seconds" | "waits"> {
  const work = workSpans(timeline).flat();
  const worked = union(work);
  // Where causes overlap, the earlier one here takes the time: an answer would not have helped a paused goal.
  const causes: [WaitCause, Span[]][] = [
    ["paused", halted(timeline, halts, "goal.paused", "goal.resumed")],
    ["quota", halted(timeline, halts, "quota.exhausted", "quota.returned")],
    ["gate", timeline.gates.map((gate) => spanIn(timeline, gate.asked_at, gate.closed_at))],
  ];
  const seconds = { worked: secondsIn(worked), gate: 0, quota: 0, paused: 0, idle: 0 };
  let rest = without([spanIn(timeline, timeline.from, timeline.to)], worked);
  const waits = causes.flatMap(([cause, spans]) => {
    const unexplained = without(rest, union(spans));
    const waited = without(rest, unexplained);
    rest = unexplained;
    seconds[cause] = secondsIn(waited);
    return waited.map(([from, to]) => ({ cause, from: new Date(from).toISOString(), to: new Date(to).toISOString() }));
  });
  waits.sort((a, b) => (a.from < b.from ? -1 : 1));
  return { seconds: { ...seconds, idle: secondsIn(rest) }, agent_seconds: secondsIn(work), waits };
}
