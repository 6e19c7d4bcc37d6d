import { drawAxes } from "./axis.ts";
import { drawLegend, drawNotes, drawTotals } from "./captions.ts";
import { drawEdges } from "./edges.ts";
import { type Frame, frameOf, type Style } from "./frame.ts";
import { drawGates, drawTurnMarks, drawWaits } from "./marks.ts";
import type { Trajectory } from "./model.ts";
import type { Shape } from "./shapes.ts";
import { BIN, drawTurns } from "./turns.ts";
import { duration } from "./words.ts";

export interface Drawing {
  shapes: Shape[];
  height: number;
  frame: Frame;
  /** The picture in a sentence, for those who cannot see it. */
  description: string;
}

/** However long the period and however many its turns, the number of shapes is bounded by the width and the lanes. */
export function drawTrajectory(trajectory: Trajectory, style: Style): Drawing {
  const { words } = style;
  const count = (number: number) => number.toLocaleString(words.locale);
  const totals = drawTotals(trajectory, style, 0);
  const frame = frameOf(trajectory, style, totals.bottom + 20);
  const edges = drawEdges(frame);
  const legend = drawLegend(style, frame.bottom + 34);
  const secondsPerPixel = (Date.parse(trajectory.to) - Date.parse(trajectory.from)) / 1000 / (frame.right - frame.left);
  const counts = words.counts(
    count(trajectory.turns.length),
    count(trajectory.agents.length),
    count(trajectory.gates.length),
  );
  const remarks = [
    frame.dense && words.binned(duration(words, secondsPerPixel * BIN)),
    edges.drawn < edges.all && words.thinned(count(edges.drawn), count(edges.all)),
    trajectory.truncated && words.truncated,
  ].filter((remark) => remark !== false);
  const notes = drawNotes([counts, ...(remarks.length > 0 ? ["·", ...remarks] : [])], style, legend.bottom);
  const times = (["worked", "gate", "quota"] as const).map(
    (part) => `${duration(words, trajectory.seconds[part])} ${words.time[part]}`,
  );
  const layers = [
    totals.shapes,
    drawAxes(frame),
    drawWaits(frame),
    edges.shapes,
    drawTurns(frame),
    drawGates(frame),
    drawTurnMarks(frame),
    legend.shapes,
    notes.shapes,
  ];
  return {
    shapes: layers.flat(),
    height: notes.bottom,
    frame,
    description: [words.title, counts, ...times].join(" · "),
  };
}
