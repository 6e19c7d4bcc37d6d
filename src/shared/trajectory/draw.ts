/** Draws a whole trajectory, with its axes and captions, as shapes or as an SVG file. */
import { drawEdges } from "./edges.ts";
import { BAR, type Frame, frameOf, type Style } from "./frame.ts";
import type { Trajectory } from "./model.ts";
import { box, chevron, diamond, fitText, PAPER, round, type Shape, shape, textWidth, triangle } from "./shapes.ts";
import { BIN, drawGates, drawTurnMarks, drawTurns, drawWaits, OUTCOME_ORDER } from "./turns.ts";
import { duration, TRAJECTORY_WORDS } from "./words.ts";

export interface TrajectoryGraphic {
  shapes: Shape[];
  height: number;
  frame: Frame;
  /** The picture in a sentence, for those who cannot see it. */
  description: string;
}

/** However long the period and however many its turns, the number of shapes is bounded by the width and the lanes. */
export function drawTrajectory(trajectory: Trajectory, style: Style): TrajectoryGraphic {
  const { words } = style;
  const count = (number: number) => number.toLocaleString(words.locale);
  const totals = drawTotals(trajectory, style);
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

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[1, 5, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 4, 7, 14, 30, 90, 365].map((days) => days * DAY),
];

/** Round times between two others, at most about `most` of them. Midnight is labelled with its date. */
export function timeTicks(from: number, to: number, most: number, locale: string, zoneMinutes: number) {
  const step = STEPS.find((size) => (to - from) / size <= most) ?? to - from;
  const shift = zoneMinutes * MINUTE;
  const ticks = [];
  for (let local = Math.ceil((from + shift) / step) * step; local - shift <= to; local += step) {
    const date = new Date(local);
    const label =
      local % DAY === 0 || step >= DAY
        ? date.toLocaleDateString(locale, { month: "short", day: "numeric", timeZone: "UTC" })
        : date.toISOString().slice(11, step < MINUTE ? 19 : 16);
    ticks.push({ time: local - shift, label });
  }
  return ticks;
}

function drawAxes(frame: Frame): Shape[] {
  const { trajectory, left, right, top, bottom, palette, words, zoneMinutes } = frame;
  const most = Math.max(2, (right - left) / 72);
  const ticks = timeTicks(Date.parse(trajectory.from), Date.parse(trajectory.to), most, words.locale, zoneMinutes);
  const tracks = frame.lanes
    .slice(1, -1)
    .map(({ y }) => shape("rect", { ...box(left, y - BAR / 2, right - left, BAR), rx: 3, fill: palette.track }));
  const grid = ticks.flatMap(({ time, label }) => {
    const x = round(frame.x(time));
    const anchor = x > right - 24 ? "end" : "middle";
    return [
      shape("line", { x1: x, x2: x, y1: top, y2: bottom, stroke: palette.line }),
      shape("text", { x, y: bottom + 16, "text-anchor": anchor, "font-size": 11, fill: palette.muted }, [label]),
    ];
  });
  const labels = frame.lanes.map(({ label, y }, lane) => {
    const isAgent = lane > 0 && lane < frame.lanes.length - 1;
    const look = { fill: isAgent ? palette.ink : palette.muted, "font-weight": isAgent ? 600 : 400 };
    const size = left < 100 ? 11 : 12;
    return shape("text", { x: 0, y: y + 4, "font-size": size, ...look }, [
      fitText(label, size, left - 8),
      shape("title", {}, [label]),
    ]);
  });
  return [...grid, ...tracks, ...labels];
}

const WIDTH = 1200;
const MARGIN = 32;
const HEADING = 92;
const FONTS = "Inter, system-ui, -apple-system, Segoe UI, Helvetica, Arial, PingFang SC, Noto Sans CJK SC, sans-serif";

/** XML has no way to write most control characters, so they become spaces. */
function escape(text: string): string {
  return text
    .replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " ")
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function markup(node: Shape | string): string {
  if (typeof node === "string") return escape(node);
  const attributes = Object.entries(node.attributes).map(([name, value]) =>
    value === undefined ? "" : ` ${name}="${escape(String(value))}"`,
  );
  const start = `<${node.tag}${attributes.join("")}`;
  return node.children.length > 0 ? `${start}>${node.children.map(markup).join("")}</${node.tag}>` : `${start}/>`;
}

/** One file with no script, style sheet or link. It is drawn from the trajectory alone, so it can say no more. */
export function trajectorySvg(trajectory: Trajectory, language: keyof typeof TRAJECTORY_WORDS): string {
  const words = TRAJECTORY_WORDS[language];
  const inner = WIDTH - 2 * MARGIN;
  const drawing = drawTrajectory(trajectory, { width: inner, palette: PAPER, words, zoneMinutes: 0 });
  const height = HEADING + drawing.height + MARGIN - 8;
  const period = [trajectory.from, trajectory.to].map((time) => time.slice(0, 16).replace("T", " ")).join(" – ");
  const frame = { xmlns: "http://www.w3.org/2000/svg", width: WIDTH, height, viewBox: `0 0 ${WIDTH} ${height}` };
  return `${markup(
    shape("svg", { ...frame, role: "img", "font-family": FONTS }, [
      shape("title", {}, [drawing.description]),
      shape("rect", { width: WIDTH, height, fill: PAPER.paper }),
      shape("text", { x: MARGIN, y: 46, "font-size": 18, "font-weight": 600, fill: PAPER.ink }, [
        fitText(trajectory.objective ?? words.title, 18, inner),
      ]),
      shape("text", { x: MARGIN, y: 68, "font-size": 12, fill: PAPER.muted }, [`${period} UTC · Loopgate`]),
      shape("g", { transform: `translate(${MARGIN} ${HEADING})` }, drawing.shapes),
    ]),
  )}\n`;
}

// What stands above and below the lanes. Each part wraps to the width, and says where it ends.

interface Block {
  shapes: Shape[];
  bottom: number;
}

interface Item {
  width: number;
  draw(x: number, y: number): Shape[];
}

function flow(items: readonly Item[], width: number, top: number, lineHeight: number): Block {
  let [x, y] = [0, top];
  const shapes = items.flatMap((item) => {
    if (x > 0 && x + item.width > width) [x, y] = [0, y + lineHeight];
    x += item.width;
    return item.draw(round(x - item.width), y);
  });
  return { shapes, bottom: y + lineHeight };
}

/** The hours worked, set against the hours waited. */
function drawTotals({ seconds }: Trajectory, { width, palette, words }: Style): Block {
  const colours = {
    worked: palette.done,
    gate: palette.gate,
    quota: palette.quota,
    paused: palette.paused,
    idle: palette.line,
  };
  const parts = (["worked", "gate", "quota", "paused", "idle"] as const).filter(
    (part) => part === "worked" || part === "gate" || seconds[part] >= 1,
  );
  const figures = parts.map((part) => {
    const figure = duration(words, seconds[part]);
    return {
      width: Math.max(textWidth(figure, 24), textWidth(words.time[part], 12) + 14) + 28,
      draw: (x: number, y: number) => [
        shape("text", { x, y: y + 20, "font-size": 22, "font-weight": 600, fill: palette.ink }, [figure]),
        shape("circle", { cx: x + 4, cy: y + 35, r: 4, fill: colours[part] }),
        shape("text", { x: x + 13, y: y + 39, "font-size": 12, fill: palette.muted }, [words.time[part]]),
      ],
    };
  });
  const { shapes, bottom } = flow(figures, width + 28, 0, 52);
  const total = parts.reduce((sum, part) => sum + seconds[part], 0) || 1;
  let x = 0;
  const bar = parts.flatMap((part) => {
    const share = (seconds[part] / total) * (width - 6);
    x += share;
    return share > 2 ? [shape("rect", { ...box(x - share, bottom, share - 2, 8), rx: 2, fill: colours[part] })] : [];
  });
  return { shapes: [...shapes, ...bar], bottom: bottom + 8 };
}

function drawLegend({ width, palette, words }: Style, top: number): Block {
  const key = (label: string, symbol: (x: number, y: number) => Shape): Item => ({
    width: textWidth(label, 11.5) + 32,
    draw: (x, y) => [
      symbol(x + 6, y + 8),
      shape("text", { x: x + 17, y: y + 12, "font-size": 11.5, fill: palette.muted }, [label]),
    ],
  });
  const stroke = { fill: "none", stroke: palette.muted, "stroke-width": 1.4 };
  const keys = [
    ...OUTCOME_ORDER.map((outcome) =>
      key(words.outcomes[outcome], (x, y) =>
        shape("rect", { ...box(x - 5, y - 5, 10, 10), rx: 2, fill: palette[outcome] }),
      ),
    ),
    key(words.marks.gate, (x, y) => shape("path", { d: diamond(x, y), fill: palette.gate })),
    key(words.marks.handoff, (x, y) => shape("path", { d: chevron(x, y), ...stroke })),
    key(words.marks.repair, (x, y) => shape("path", { d: triangle(x, y), fill: palette.ink })),
    key(words.marks.edge, (x, y) => shape("path", { d: `M${x - 6} ${y - 4}c8 0 4 8 12 8`, ...stroke })),
  ];
  return flow(keys, width, top, 22);
}

function drawNotes(notes: readonly string[], { width, palette }: Style, top: number): Block {
  const lines: string[] = [];
  for (const word of notes.join(" ").split(/(?<=[ ；。])/)) {
    const longer = (lines.at(-1) ?? "") + word;
    if (lines.length > 0 && textWidth(longer, 11.5) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  const shapes = lines.map((line, row) =>
    shape("text", { x: 0, y: top + 14 + row * 17, "font-size": 11.5, fill: palette.muted }, [line]),
  );
  return { shapes, bottom: top + 4 + lines.length * 17 };
}
