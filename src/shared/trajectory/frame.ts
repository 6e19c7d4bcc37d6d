/** Where things go: time runs along x, and each agent has a lane. */
import type { Trajectory } from "./model.ts";
import type { Palette } from "./shapes.ts";
import type { TrajectoryWords } from "./words.ts";

export interface Style {
  width: number;
  palette: Palette;
  words: TrajectoryWords;
  /** The zone of the time labels, in minutes east of UTC. */
  zoneMinutes: number;
}

export interface Frame extends Style {
  trajectory: Trajectory;
  left: number;
  right: number;
  top: number;
  bottom: number;
  /** Each lane's label and the y of its middle. */
  lanes: { label: string; y: number }[];
  peopleY: number;
  backlogY: number;
  agentY(agent: number): number;
  x(time: number | string): number;
  /** Turns are too thin to tell apart, so they are summed into bars. */
  dense: boolean;
}

export const BAR = 22;
const MAX_AGENT_LANES = 24;
const MIN_TURN_PIXELS = 5;

/** The busiest agents get a lane each, in their order of appearance, and the rest share the last. */
function agentLanes({ agents }: Trajectory, words: TrajectoryWords): { labels: string[]; laneOf: Map<number, number> } {
  const all = agents.map((agent, place) => ({ ...agent, place }));
  const room = all.length > MAX_AGENT_LANES ? MAX_AGENT_LANES - 1 : all.length;
  const own = all
    .sort((a, b) => b.turns - a.turns)
    .slice(0, room)
    .sort((a, b) => a.place - b.place);
  const labels = own.map(({ name, place }) => name ?? words.agent(place + 1));
  if (room < agents.length) labels.push(words.others(agents.length - room));
  return { labels, laneOf: new Map(own.map(({ place }, lane) => [place, lane])) };
}

export function frameOf(trajectory: Trajectory, style: Style, top: number): Frame {
  const { words, width } = style;
  const { labels, laneOf } = agentLanes(trajectory, words);
  const pitch = labels.length > 10 ? 44 : 58;
  const lanes = [words.people, ...labels, words.backlog].map((label, lane) => ({
    label,
    y: top + pitch * (lane + 0.5),
  }));
  const [left, right] = [width < 600 ? 68 : 104, width - 8];
  const [from, to] = [Date.parse(trajectory.from), Date.parse(trajectory.to)];
  function x(time: number | string): number {
    const share = ((typeof time === "string" ? Date.parse(time) : time) - from) / Math.max(1, to - from);
    return left + Math.min(1, Math.max(0, share)) * (right - left);
  }
  const busiest = trajectory.agents.reduce((most, { turns }) => Math.max(most, turns), 0);
  return {
    ...style,
    trajectory,
    left,
    right,
    top,
    bottom: top + pitch * lanes.length,
    lanes,
    peopleY: top + pitch / 2,
    backlogY: top + pitch * (lanes.length - 0.5),
    agentY: (agent) => top + pitch * ((laneOf.get(agent) ?? labels.length - 1) + 1.5),
    x,
    dense: (right - left) / Math.max(busiest, trajectory.turns.length / MAX_AGENT_LANES) < MIN_TURN_PIXELS,
  };
}

/** Keeps the first of the marks that would land on one another. */
export function spaced<Mark extends { x: number; y: number }>(marks: readonly Mark[], gap: number): Mark[] {
  const lastX = new Map<number, number>();
  return marks.toSorted((a, b) => a.x - b.x).filter(({ x, y }) => x - (lastX.get(y) ?? -gap) >= gap && lastX.set(y, x));
}
