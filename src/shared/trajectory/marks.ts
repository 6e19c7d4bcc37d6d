/** Waits, gates, handoffs and repairs. */
import { BAR, type Frame, spaced } from "./frame.ts";
import { box, type Colour, chevron, diamond, type Shape, shape, triangle } from "./shapes.ts";
import { type Span, secondsIn, union } from "./spans.ts";
import { duration } from "./words.ts";
import { spanIn } from "./work.ts";

/** The pixels that some spans cover, with those that nearly touch joined. */
function pixels(frame: Frame, spans: readonly (readonly [string, string | null])[]): Span[] {
  return union(spans.map(([from, to]) => [Math.round(frame.x(from)), Math.round(frame.x(to ?? frame.trajectory.to))]));
}

export function drawWaits(frame: Frame): Shape[] {
  const { trajectory, top, bottom, palette, words } = frame;
  return (["gate", "quota", "paused"] as const).flatMap((cause) => {
    const waits = trajectory.waits.filter((wait) => wait.cause === cause).map(({ from, to }) => [from, to] as const);
    return pixels(frame, waits).map(([from, to]) =>
      shape("rect", { ...box(from, top, to - from, bottom - top), fill: palette[cause], "fill-opacity": 0.16 }, [
        shape("title", {}, [words.time[cause]]),
      ]),
    );
  });
}

export function drawGates(frame: Frame): Shape[] {
  const { trajectory, peopleY: y, palette, words } = frame;
  const open = pixels(
    frame,
    trajectory.gates.map(({ asked_at, closed_at }) => [asked_at, closed_at]),
  );
  const marks = spaced(
    trajectory.gates.map((gate) => ({ gate, x: frame.x(gate.asked_at), y })),
    9,
  );
  return [
    ...open.map(([from, to]) => shape("rect", { ...box(from, y - 2, to - from, 4), rx: 2, fill: palette.gate })),
    ...marks.map(({ gate, x }) => {
      const colour: Colour = gate.effect === "reject" || gate.status === "expired" ? "blocked" : "gate";
      const waited = duration(words, secondsIn([spanIn(trajectory, gate.asked_at, gate.closed_at)]));
      return shape("path", { d: diamond(x, y), fill: palette[colour], stroke: palette.paper }, [
        shape("title", {}, [`${gate.question ?? words.marks.gate} · ${waited}`]),
      ]);
    }),
  ];
}

export function drawTurnMarks(frame: Frame): Shape[] {
  const { trajectory, palette, dense } = frame;
  const handoffs = trajectory.turns
    .filter(({ handoff, agent }) => handoff && (!dense || (handoff.to ?? agent) !== agent))
    .map((turn) => ({ x: frame.x(turn.ended_at ?? trajectory.to), y: frame.agentY(turn.agent) + BAR / 2 + 6 }));
  const repairs = trajectory.turns
    .filter(({ kind }) => kind === "repair")
    .map((turn) => ({ x: frame.x(turn.began_at) + 2, y: frame.agentY(turn.agent) - BAR / 2 - 6 }));
  const path = (marks: typeof repairs, mark: typeof chevron) =>
    spaced(marks, 10)
      .map(({ x, y }) => mark(x, y))
      .join("");
  return [
    shape("path", { d: path(handoffs, chevron), fill: "none", stroke: palette.muted, "stroke-width": 1.4 }),
    shape("path", { d: path(repairs, triangle), fill: palette.ink }),
  ].filter(({ attributes }) => attributes.d);
}
