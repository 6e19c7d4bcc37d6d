import { drawTrajectory } from "./draw.ts";
import type { Trajectory } from "./model.ts";
import { fitText, PAPER, type Shape, shape } from "./shapes.ts";
import { TRAJECTORY_WORDS } from "./words.ts";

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
