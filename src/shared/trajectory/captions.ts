/** What stands above and below the lanes. Each part wraps to the width, and says where it ends. */
import type { Style } from "./frame.ts";
import type { Trajectory } from "./model.ts";
import { box, chevron, diamond, round, type Shape, shape, textWidth, triangle } from "./shapes.ts";
import { OUTCOME_ORDER } from "./turns.ts";
import { duration } from "./words.ts";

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
export function drawTotals({ seconds }: Trajectory, { width, palette, words }: Style, top: number): Block {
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
  const { shapes, bottom } = flow(figures, width + 28, top, 52);
  const total = parts.reduce((sum, part) => sum + seconds[part], 0) || 1;
  let x = 0;
  const bar = parts.flatMap((part) => {
    const share = (seconds[part] / total) * (width - 6);
    x += share;
    return share > 2 ? [shape("rect", { ...box(x - share, bottom, share - 2, 8), rx: 2, fill: colours[part] })] : [];
  });
  return { shapes: [...shapes, ...bar], bottom: bottom + 8 };
}

export function drawLegend({ width, palette, words }: Style, top: number): Block {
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

export function drawNotes(notes: readonly string[], { width, palette }: Style, top: number): Block {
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
