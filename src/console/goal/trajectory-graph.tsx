import { type ComponentChild, h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { drawTrajectory } from "../../shared/trajectory/draw.ts";
import type { Trajectory } from "../../shared/trajectory/model.ts";
import { PAPER, type Palette, type Shape } from "../../shared/trajectory/shapes.ts";
import { TRAJECTORY_WORDS } from "../../shared/trajectory/words.ts";
import { language } from "../data/preferences.ts";
import { useWidth } from "../ui/width.ts";

const THEMED = Object.fromEntries(Object.keys(PAPER).map((name) => [name, `var(--${name})`])) as Palette;
/** A shorter drag is a click. */
const MIN_DRAG = 8;

function toElement(node: Shape | string): ComponentChild {
  return typeof node === "string" ? node : h(node.tag as string, node.attributes, node.children.map(toElement));
}

interface Props {
  trajectory: Trajectory;
  onZoom(from: number, to: number): void;
  onTodo(id: string): void;
}

function Graph({ trajectory, width, onZoom, onTodo }: Props & { width: number }) {
  const words = TRAJECTORY_WORDS[language.get()];
  const { elements, height, frame, description } = useMemo(() => {
    const drawing = drawTrajectory(trajectory, {
      width,
      words,
      palette: THEMED,
      zoneMinutes: -new Date().getTimezoneOffset(),
    });
    return { ...drawing, elements: drawing.shapes.map(toElement) };
  }, [trajectory, width, words]);
  const [drag, setDrag] = useState<[number, number] | null>(null);
  const xOf = (event: MouseEvent) =>
    Math.min(
      frame.right,
      Math.max(frame.left, event.clientX - (event.currentTarget as Element).getBoundingClientRect().left),
    );

  function release(event: MouseEvent): void {
    if (!drag) return;
    setDrag(null);
    const [from, to] = [Date.parse(trajectory.from), Date.parse(trajectory.to)];
    const timeAt = (x: number) => from + ((x - frame.left) / (frame.right - frame.left)) * (to - from);
    const ends = [drag[0], xOf(event)];
    if (Math.max(...ends) - Math.min(...ends) >= MIN_DRAG)
      return onZoom(timeAt(Math.min(...ends)), timeAt(Math.max(...ends)));
    const todo = (event.target as Element).closest("[data-todo]")?.getAttribute("data-todo");
    if (todo) onTodo(todo);
  }

  return (
    <svg
      width={width}
      height={height}
      role="img"
      aria-label={description}
      onMouseDown={(event) => event.button === 0 && setDrag([xOf(event), xOf(event)])}
      onMouseMove={(event) => drag && setDrag([drag[0], xOf(event)])}
      onMouseUp={release}
      onMouseLeave={() => setDrag(null)}
    >
      {elements}
      {drag && (
        <rect
          class="selection"
          x={Math.min(...drag)}
          y={frame.top}
          width={Math.abs(drag[1] - drag[0])}
          height={frame.bottom - frame.top}
        />
      )}
    </svg>
  );
}

export function TrajectoryGraph(props: Props) {
  const [element, width] = useWidth();
  return (
    <div ref={element} class="trajectory">
      {width > 0 && <Graph {...props} width={width} />}
    </div>
  );
}
