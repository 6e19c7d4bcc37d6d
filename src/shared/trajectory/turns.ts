import { BAR, type Frame } from "./frame.ts";
import { box, type Colour, round, type Shape, shape } from "./shapes.ts";
import { type Span, secondsIn, without } from "./spans.ts";
import { duration } from "./words.ts";
import { spanIn, workSpans } from "./work.ts";

export const BIN = 7;
/** From the bottom of a summed bar to its top. */
export const OUTCOME_ORDER = ["done", "review", "continue", "open", "no_progress", "expired", "blocked"] as const;

const HAIR = 0.01;

/** A turn with no time at work, as an imported one may be, still gets a mark where it began. */
function visible(work: Span[] | undefined, [began]: Span): Span[] {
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
      ...visible(spans, whole).map(([from, to]) => bar(from, to, BAR, palette[outcome])),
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
    for (const span of visible(work[place], spanIn(trajectory, turn.began_at, turn.ended_at))) {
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
