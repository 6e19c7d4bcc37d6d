/** Draws what is in each agent's row: turns, waits, gates, handoffs and repairs. */
import { BAR, type Frame, spaced } from "./frame.ts";
import { box, type Colour, chevron, diamond, round, type Shape, shape, triangle } from "./shapes.ts";
import { type Span, secondsIn, spanIn, union, without, workSpans } from "./spans.ts";
import { duration } from "./words.ts";

export const BIN = 7;
/** From the bottom of a summed bar to its top. */
export const OUTCOME_ORDER = ["done", "review", "continue", "open", "no_progress", "expired", "blocked"] as const;

const HAIR = 0.01;

/** A turn with no time at work, as an imported one may be, still gets a mark where it began. */
function drawnSpans(work: Span[] | undefined, [began]: Span): Span[] {
  return work?.length ? work : [[began, began]];
}

/** One bar a turn. Where it held its lease under a gate, it thins to a line. */
function eachTurn(frame: Frame): Shape[] {
  const { trajectory, palette, words } = frame;
  const work = workSpans(trajectory);
  return trajectory.turns.map((turn, place) => {
    const y = frame.agentY(turn.agent);
    const outcome = turn.outcome ?? "open";
    const whole = spanIn(trajectory, turn.began_at, turn.ended_at);
    const spans = work[place] ?? [];
    const bar = (from: number, to: number, height: number, fill: string) =>
      shape("rect", {
        ...box(frame.x(from), y - height / 2, Math.max(1.5, frame.x(to) - frame.x(from) - 0.8), height),
        rx: 1.5,
        fill,
      });
    const todo = trajectory.todos[turn.todo];
    const caption = [
      todo?.title ?? words.todo(turn.todo + 1),
      words.outcomes[outcome],
      duration(words, secondsIn(spans)),
    ];
    return shape("g", { "data-todo": todo?.id }, [
      shape("title", {}, [caption.join(" · ")]),
      ...without([whole], spans).map(([from, to]) => bar(from, to, 4, palette.gate)),
      ...drawnSpans(spans, whole).map(([from, to]) => bar(from, to, BAR, palette[outcome])),
    ]);
  });
}

/** A bar's height is how busy its lane was, and its colours are the outcomes' shares of that time. */
function summedTurns(frame: Frame): Shape[] {
  const { trajectory, left, right, palette } = frame;
  const bins = new Map<string, { x: number; y: number; shares: Map<Colour, number> }>();
  const work = workSpans(trajectory);
  trajectory.turns.forEach((turn, place) => {
    const [y, outcome] = [frame.agentY(turn.agent), turn.outcome ?? "open"] as const;
    for (const span of drawnSpans(work[place], spanIn(trajectory, turn.began_at, turn.ended_at))) {
      const from = Math.min(frame.x(span[0]), right - HAIR);
      const to = Math.max(frame.x(span[1]), from + HAIR);
      for (let x = left + Math.floor((from - left) / BIN) * BIN; x < to; x += BIN) {
        const bin = bins.get(`${x} ${y}`) ?? { x, y, shares: new Map<Colour, number>() };
        const share = (Math.min(to, x + BIN) - Math.max(from, x)) / BIN;
        bin.shares.set(outcome, (bin.shares.get(outcome) ?? 0) + share);
        bins.set(`${x} ${y}`, bin);
      }
    }
  });
  const paths = new Map<Colour, string>();
  for (const { x, y, shares } of bins.values()) {
    const busy = [...shares.values()].reduce((sum, share) => sum + share, 0);
    // Brief turns must still show, and a shared lane must not overflow.
    const scale = Math.min(BAR, Math.max(4, busy * BAR)) / busy;
    const width = round(Math.min(BIN - 1, right - x));
    let base = y + BAR / 2;
    for (const outcome of OUTCOME_ORDER.filter((name) => shares.has(name))) {
      const height = (shares.get(outcome) ?? 0) * scale;
      paths.set(
        outcome,
        `${paths.get(outcome) ?? ""}M${x} ${round(base)}v${round(-height)}h${width}v${round(height)}z`,
      );
      base -= height;
    }
  }
  return [...paths].map(([outcome, d]) => shape("path", { d, fill: palette[outcome] }));
}

export function drawTurns(frame: Frame): Shape[] {
  return frame.dense ? summedTurns(frame) : eachTurn(frame);
}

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
