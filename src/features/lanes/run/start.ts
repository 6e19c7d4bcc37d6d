import { isDeepStrictEqual } from "node:util";
import { requireNotClosed } from "../../../core/kernel/decision.ts";
import { appendEvent, type Draft } from "../../../core/kernel/draft.ts";
import { markUsed } from "../../../core/kernel/goal.ts";
import { type Actor, SERVICE, type Todo } from "../../../core/kernel/model.ts";
import { notFound, Refusal } from "../../../core/kernel/refusal.ts";
import { nothing } from "../../../core/store/facts/load.ts";
import type { Sql } from "../../../core/store/sql.ts";
import type { Tx } from "../../../core/store/transaction.ts";
import { insertRows, newId } from "../../../core/store/write.ts";
import { shorten } from "../../../shared/text.ts";
import { asText, type Value } from "../file/inputs.ts";
import { countRunning, findRun } from "../sql.ts";
import { figures } from "./brief.ts";
import { type Baseline, LANES, type Run } from "./model.ts";
import { enter } from "./move.ts";

export const MAX_RUNNING = 1000;

export type Plan = Pick<Run, "lane" | "inputs"> &
  Partial<Pick<Run, "key" | "schedule" | "signal" | "baselines">> & {
    /** Where it starts, if not at the top. */
    stage?: string;
  };

function begin(draft: Draft, plan: Plan, by: Actor): Run {
  const { lane, inputs, key = null, schedule = null, signal = null, baselines = [] } = plan;
  const id = newId("run");
  markUsed(draft, LANES);
  const { goal, seq, at } = appendEvent(draft, "lane.started", {
    by,
    data: { run: id, lane: lane.id, version: lane.version },
  });
  const run: Run = {
    id,
    goal,
    seq,
    lane,
    inputs,
    key,
    schedule,
    signal,
    baselines,
    status: "running",
    state: { visit: null, subject: null, rounds: {}, misses: 0, steps: [], done: [], touched: [] },
    refs: [],
    started_at: at,
    ended_at: null,
  };
  enter(draft, run, plan.stage ?? lane.stages[0]?.id ?? "");
  return run;
}

/** The goal must be locked already. */
export async function startRuns(
  tx: Tx,
  goal: string,
  plans: readonly Plan[],
  by: Actor,
): Promise<{ runs: Run[]; todos: Todo[] }> {
  if ((await countRunning(tx.sql, goal)) + plans.length > MAX_RUNNING) {
    throw new Refusal("limit_reached", `A goal may have ${MAX_RUNNING} runs under way. Let some finish, or stop some.`);
  }
  const { result: runs, state } = await tx.decideAs(SERVICE, goal, nothing, (draft) => {
    requireNotClosed(draft.goal);
    const begun = plans.map((plan) => begin(draft, plan, by));
    tx.write(insertRows(tx.sql, "lane_run", begun));
    return begun;
  });
  return { runs, todos: [...state.todos.values()] };
}

function alike(ours: Value | undefined, theirs: Value | undefined): boolean {
  const inOrder = (value: Value | undefined) => (Array.isArray(value) ? value.toSorted() : value);
  return isDeepStrictEqual(inOrder(ours), inOrder(theirs));
}

/** The earlier runs that the inputs name. Only like is compared with like. */
export async function baselinesFor(sql: Sql, goal: string, { lane, inputs }: Plan): Promise<Baseline[]> {
  const baselines: Baseline[] = [];
  for (const [name, { type, same }] of Object.entries(lane.inputs)) {
    if (type !== "run" || inputs[name] === null) continue;
    const id = asText(inputs[name]).toLowerCase();
    const other = await findRun(sql, goal, id);
    if (!other) throw notFound("run", id);
    const unlike = (why: string) => new Refusal("conflict", `inputs.${name}: ${id} ${why}. Name a like run, or none.`);
    if (other.lane.id !== lane.id) throw unlike(`is a run of ${other.lane.id}`);
    if (other.lane.version !== lane.version) throw unlike(`ran version ${other.lane.version} of this lane`);
    const differs = same.find((input) => !alike(inputs[input], other.inputs[input]));
    if (differs) throw unlike(`differs in ${differs}, which was "${shorten(asText(other.inputs[differs]), 200)}"`);
    const results = other.state.done
      .filter(figures)
      .map(({ stage, revision, metrics, verdicts }) => ({ stage, revision, metrics, verdicts }));
    if (results.length === 0) throw unlike("has no results yet");
    baselines.push({ run: id, results });
  }
  return baselines;
}
