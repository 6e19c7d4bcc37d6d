import { BAR, type Frame } from "./frame.ts";
import { box, fitText, round, type Shape, shape } from "./shapes.ts";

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

export function drawAxes(frame: Frame): Shape[] {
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
