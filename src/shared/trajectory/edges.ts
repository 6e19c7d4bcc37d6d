/** An edge runs from what gave rise to a todo to its first turn, or to its dot among those not begun. */
import { BAR, type Frame, spaced } from "./frame.ts";
import type { Trajectory } from "./model.ts";
import { round, type Shape, shape } from "./shapes.ts";

type Point = { x: number; y: number };
type Turn = Trajectory["turns"][number];

/** More than one edge to this many pixels of width would be a thicket. */
const PIXELS_PER_EDGE = 12;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

function turnsByTodo({ turns }: Trajectory): Map<number, Turn[]> {
  const byTodo = new Map<number, Turn[]>();
  for (const turn of turns) {
    if (!byTodo.has(turn.todo)) byTodo.set(turn.todo, []);
    byTodo.get(turn.todo)?.push(turn);
  }
  return byTodo;
}

function sourceOf(
  frame: Frame,
  { origin, created_at }: Trajectory["todos"][number],
  byTodo: Map<number, Turn[]>,
): Point {
  const { turns, gates } = frame.trajectory;
  const ofParent = byTodo.get(origin.todo ?? -1) ?? [];
  const turn = turns[origin.turn ?? -1] ?? ofParent.findLast(({ began_at }) => began_at <= created_at);
  const gate = gates[origin.gate ?? -1];
  if (turn && !gate) return { x: frame.x(created_at), y: frame.agentY(turn.agent) };
  return { x: frame.x(gate?.asked_at ?? created_at), y: frame.peopleY };
}

function curve(frame: Frame, from: Point, to: Point): string {
  const rim = (point: Point) => (point.y === frame.peopleY || point.y === frame.backlogY ? 3 : BAR / 2);
  const [x1, x2] = [round(from.x), round(to.x)];
  if (from.y === to.y) {
    const y = from.y - BAR / 2;
    const lift = Math.min(22, 8 + (x2 - x1) / 8);
    return `M${x1} ${y}C${x1} ${round(y - lift)} ${x2} ${round(y - lift)} ${x2} ${y}`;
  }
  const down = Math.sign(to.y - from.y);
  const [y1, y2] = [from.y + down * rim(from), to.y - down * rim(to)];
  return `M${x1} ${y1}C${x1} ${(y1 + y2) / 2} ${x2} ${(y1 + y2) / 2} ${x2} ${y2}`;
}

export function drawEdges(frame: Frame): { shapes: Shape[]; drawn: number; all: number } {
  const { trajectory, palette } = frame;
  const byTodo = turnsByTodo(trajectory);
  const edges = trajectory.todos.flatMap((todo, place) => {
    if (todo.created_at < trajectory.from) return [];
    const first = byTodo.get(place)?.[0];
    const to = first
      ? { x: frame.x(first.began_at) + 1, y: frame.agentY(first.agent) }
      : { x: frame.x(todo.created_at), y: frame.backlogY };
    return [{ from: sourceOf(frame, todo, byTodo), to }];
  });
  const share = (frame.right - frame.left) / PIXELS_PER_EDGE / edges.length;
  // Every nth edge would fall in step with agents that take turns, and show only one of them.
  const drawn = edges.filter((_, index) => (index * GOLDEN_RATIO) % 1 < share);
  const dots = (end: "from" | "to", y: number, fill: string) => {
    const points = edges.map((edge) => edge[end]).filter((point) => point.y === y);
    return spaced(points, 7).map(({ x }) => shape("circle", { cx: round(x), cy: y, r: 3, fill, stroke: palette.edge }));
  };
  const curves = [...new Set(drawn.map(({ from, to }) => curve(frame, from, to)))].map((d) => shape("path", { d }));
  const look = { fill: "none", stroke: palette.edge, "stroke-opacity": drawn.length > 30 ? 0.32 : 0.55 };
  return {
    shapes: [
      shape("g", look, curves),
      ...dots("from", frame.peopleY, palette.edge),
      ...dots("to", frame.backlogY, palette.paper),
    ],
    drawn: drawn.length,
    all: edges.length,
  };
}
