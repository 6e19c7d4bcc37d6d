/** A drawing is plain data, so that the page and the exported file show the same picture and neither parses markup. */
export interface Shape {
  tag: "svg" | "g" | "rect" | "path" | "circle" | "line" | "text" | "title";
  attributes: Readonly<Record<string, string | number | undefined>>;
  children: readonly (Shape | string)[];
}

export function shape(tag: Shape["tag"], attributes: Shape["attributes"], children: Shape["children"] = []): Shape {
  return { tag, attributes, children };
}

/** The colours of the exported file. The console has one of each name for either theme. */
export const PAPER = {
  paper: "#ffffff",
  ink: "#1c1e24",
  muted: "#5f6470",
  line: "#e4e5e9",
  track: "#f3f4f6",
  done: "#17935f",
  continue: "#6aa5f0",
  review: "#8b62e0",
  blocked: "#d9413d",
  no_progress: "#a9aeb9",
  expired: "#4b505c",
  open: "#2158d0",
  gate: "#eda21b",
  quota: "#1aa3b0",
  paused: "#8d93a0",
  edge: "#6b7280",
};
export type Colour = keyof typeof PAPER;
export type Palette = Readonly<Record<Colour, string>>;

export const round = (pixels: number): number => Math.round(pixels * 10) / 10;

export function box(x: number, y: number, width: number, height: number): Shape["attributes"] {
  return { x: round(x), y: round(y), width: round(width), height: round(height) };
}

export const diamond = (x: number, y: number): string => `M${round(x)} ${y - 5.5}l5.5 5.5l-5.5 5.5l-5.5 -5.5z`;
export const triangle = (x: number, y: number): string => `M${round(x)} ${y - 3.5}l4 7h-8z`;
export const chevron = (x: number, y: number): string => `M${round(x - 2)} ${y - 3}l3.5 3l-3.5 3`;

const widthOf = (character: string) => (character > "\u2e7f" ? 1 : 0.56);

/** An estimate, as an SVG file cannot measure its text. */
export function textWidth(text: string, size: number): number {
  return [...text].reduce((sum, character) => sum + widthOf(character) * size, 0);
}

export function fitText(text: string, size: number, width: number): string {
  if (textWidth(text, size) <= width) return text;
  let room = width - size;
  return `${[...text].filter((character) => (room -= widthOf(character) * size) >= 0).join("")}…`;
}
