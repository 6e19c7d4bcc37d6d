/** Builds a goal's trajectory from its rows, and divides its period into time worked and time waited. */
import type { Draft } from "../../core/kernel/draft.ts";
import { turnRowId } from "../../core/kernel/lease.ts";
import { iso } from "../../core/operations/outputs/fields.ts";
import type { Sql } from "../../core/store/sql.ts";
import { type Trajectory, TrajectoryShape, type WaitCause } from "../../shared/trajectory/model.ts";
import { type Span, secondsIn, spanIn, union, without, workSpans } from "../../shared/trajectory/spans.ts";
import {
  closedAt,
  type GateRow,
  gatesWithin,
  type HaltRow,
  haltsUntil,
  type TodoRow,
  TRAJECTORY_LIMITS,
  type TurnRow,
  todosWithin,
  turnsWithin,
} from "./sql.ts";

type Timeline = Pick<Trajectory, "from" | "to" | "turns" | "gates">;

function halted(timeline: Timeline, halts: readonly HaltRow[], begins: HaltRow["type"], ends: HaltRow["type"]): Span[] {
  const changes = halts.filter(({ type }) => type === begins || type === ends);
  return changes.flatMap(({ type, at }, index) =>
    type === begins ? [spanIn(timeline, at.toISOString(), changes[index + 1]?.at.toISOString() ?? null)] : [],
  );
}

function divideTime(
  timeline: Timeline,
  halts: readonly HaltRow[],
): Pick<Trajectory, "seconds" | "agent_seconds" | "waits"> {
  const work = workSpans(timeline).flat();
  const worked = union(work);
  // Where causes overlap, the earlier one here takes the time: an answer would not have helped a paused goal.
  const causes: [WaitCause, Span[]][] = [
    ["paused", halted(timeline, halts, "goal.paused", "goal.resumed")],
    ["quota", halted(timeline, halts, "quota.exhausted", "quota.returned")],
    ["gate", timeline.gates.map((gate) => spanIn(timeline, gate.asked_at, gate.closed_at))],
  ];
  const seconds = { worked: secondsIn(worked), gate: 0, quota: 0, paused: 0, idle: 0 };
  let rest = without([spanIn(timeline, timeline.from, timeline.to)], worked);
  const waits = causes.flatMap(([cause, spans]) => {
    const unexplained = without(rest, union(spans));
    const waited = without(rest, unexplained);
    rest = unexplained;
    seconds[cause] = secondsIn(waited);
    return waited.map(([from, to]) => ({ cause, from: new Date(from).toISOString(), to: new Date(to).toISOString() }));
  });
  waits.sort((a, b) => (a.from < b.from ? -1 : 1));
  return { seconds: { ...seconds, idle: secondsIn(rest) }, agent_seconds: secondsIn(work), waits };
}

export interface Range {
  from?: Date | null;
  to?: Date | null;
}

type Rows = Awaited<ReturnType<typeof readRows>>;

const latest = (...times: (Date | null | undefined)[]) =>
  new Date(Math.max(...times.map((time) => time?.getTime() ?? 0)));

async function readRows(sql: Sql, { goal, now }: Draft, range: Range) {
  const end = (goal.status === "closed" && (await closedAt(sql, goal.id))) || now;
  const to = latest(goal.created_at, range.to && range.to < end ? range.to : end);
  const asked = { goal: goal.id, from: latest(goal.created_at, range.from && range.from > to ? to : range.from), to };
  const [turns, gates, halts] = await Promise.all([
    turnsWithin(sql, asked),
    gatesWithin(sql, asked),
    haltsUntil(sql, asked),
  ]);
  // A full list may have left older rows behind, so the period starts where every list is whole.
  const from = latest(
    asked.from,
    turns[TRAJECTORY_LIMITS.turns - 1]?.began_at,
    gates[TRAJECTORY_LIMITS.gates - 1]?.asked_at,
    halts[TRAJECTORY_LIMITS.halts - 1]?.at,
  );
  const kept = {
    turns: turns.filter(({ ended_at }) => !ended_at || ended_at >= from).reverse(),
    gates: gates.filter(({ closed_at }) => !closed_at || closed_at >= from).reverse(),
  };
  const named = new Set([...kept.turns, ...kept.gates].flatMap(({ todo }) => todo ?? []));
  const todos = await todosWithin(sql, { ...asked, from }, [...named]);
  const agents = [...new Set(kept.turns.map(({ agent }) => agent))];
  return { ...kept, from, to, truncated: from > asked.from, halts: halts.reverse(), todos, agents };
}

function placesOf(ids: readonly string[]): (id: string | null | undefined) => number | null {
  const places = new Map(ids.map((id, place) => [id, place]));
  return (id) => places.get(id ?? "") ?? null;
}

/** For each turn, the agent of the next turn on the same todo. */
function successors(turns: readonly TurnRow[]): (string | undefined)[] {
  const next = new Map<string, string>();
  const found = turns.toReversed().map(({ todo, agent }) => {
    const successor = next.get(todo);
    next.set(todo, agent);
    return successor;
  });
  return found.reverse();
}

/** Every id becomes a place in a list, and no text is copied. */
function anonymous(rows: Rows): Trajectory {
  const agentAt = placesOf(rows.agents);
  const ids = (list: readonly (TodoRow | TurnRow | GateRow)[]) => placesOf(list.map(({ id }) => id));
  const [todoAt, turnAt, gateAt] = [ids(rows.todos), ids(rows.turns), ids(rows.gates)];
  const next = successors(rows.turns);
  const agents = rows.agents.map(() => ({ turns: 0 }));
  const turns = rows.turns.map(({ agent, todo, kind, outcome, began_at, ended_at, handoff }, index) => ({
    agent: agentAt(agent) as number,
    todo: todoAt(todo) as number,
    kind,
    outcome,
    began_at: began_at.toISOString(),
    ended_at: iso(ended_at),
    handoff: handoff ? { to: agentAt(next[index]) } : null,
  }));
  for (const { agent } of turns) (agents[agent] as { turns: number }).turns += 1;
  const gates = rows.gates.map(({ kind, status, effect, blocks, todo, asked_at, closed_at }) => ({
    kind,
    status,
    effect,
    blocks,
    todo: todoAt(todo),
    asked_at: asked_at.toISOString(),
    closed_at: iso(closed_at),
  }));
  const todos = rows.todos.map(({ status, created_at, origin: { kind, id, todo } }) => ({
    status,
    created_at: created_at.toISOString(),
    origin: {
      kind,
      todo: todoAt(todo),
      turn: kind === "turn" ? turnAt(turnRowId(id)) : null,
      gate: kind === "gate" ? gateAt(id) : null,
    },
  }));
  const timeline = { from: rows.from.toISOString(), to: rows.to.toISOString(), turns, gates };
  return { format: 1, truncated: rows.truncated, ...timeline, ...divideTime(timeline, rows.halts), agents, todos };
}

function withText(trajectory: Trajectory, rows: Rows, { goal }: Draft): Trajectory {
  return {
    ...trajectory,
    goal: goal.id,
    objective: goal.objective,
    agents: trajectory.agents.map((agent, place) => ({ ...agent, name: rows.agents[place] })),
    todos: trajectory.todos.map((todo, place) => ({
      ...todo,
      id: rows.todos[place]?.id,
      title: rows.todos[place]?.title,
    })),
    gates: trajectory.gates.map((gate, place) => ({ ...gate, question: rows.gates[place]?.question })),
  };
}

export async function buildTrajectory(sql: Sql, state: Draft, range: Range, text: boolean): Promise<Trajectory> {
  const rows = await readRows(sql, state, range);
  const trajectory = anonymous(rows);
  return TrajectoryShape.parse(text ? withText(trajectory, rows, state) : trajectory);
}
