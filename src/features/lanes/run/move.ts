/** How a run leaves one stage and enters the next. Pure, like the kernel's rules, on which it is built. */
import { addTodos, type NewTodo } from "../../../core/kernel/add-todos.ts";
import { dropGate } from "../../../core/kernel/answer.ts";
import { appendEvent, type Draft, gateIn, todoIn } from "../../../core/kernel/draft.ts";
import { cancelTodo } from "../../../core/kernel/edit-todo.ts";
import { revokeGrant } from "../../../core/kernel/grant.ts";
import type { Actor } from "../../../core/kernel/model.ts";
import { isClosed } from "../../../core/kernel/status.ts";
import { after } from "../../../core/kernel/time.ts";
import { own } from "../../../shared/json.ts";
import { shorten } from "../../../shared/text.ts";
import type { Stage } from "../file/schema.ts";
import { type Cause, lastDone, type Run, type Step, stageOf, type Visit, WHOLE_STEPS } from "./model.ts";
import { ask } from "./questions.ts";
import { movedRef, pin } from "./subject.ts";
import { wordsFor } from "./text.ts";

const KEPT_STEPS = 100;

export type Told = Partial<Pick<Step, "summary" | "evidence" | "metrics" | "verdicts">>;

/** A run's record is written again at each move, so old steps keep only the start of their texts. */
function inShort({ summary, evidence, ...step }: Step): Step {
  const short = evidence.slice(0, 1).map((piece) => ({ ...piece, summary: shorten(piece.summary, 200) }));
  return { ...step, todos: step.todos.slice(0, 1), summary: summary && shorten(summary, 200), evidence: short };
}

function todoFor(draft: Draft, run: Run, stage: Stage, item: string | null): NewTodo {
  const { priority, capabilities, write_scope, check, review, requires, beats } = stage;
  const judged = stage.not_by.flatMap((id) => [
    ...(lastDone(run, [id])?.todos ?? []),
    ...(stageOf(run, id).subject === "sets" ? run.state.touched : []),
  ]);
  const rival = beats && lastDone(run, beats.stages)?.todos[0];
  // It has no key, so nobody can take its place by adding a todo with that key first.
  return {
    ...wordsFor(run, stage, item),
    priority,
    capabilities,
    write_scope,
    check,
    review,
    requires,
    depends_on: run.state.done.at(-1)?.todos.filter((id) => todoIn(draft, id).stage === "done"),
    not_by: [...new Set(judged)],
    beats: rival ? { todo: rival, metric: beats.metric, margin: beats.margin, direction: beats.direction } : null,
    every_seconds: stage.every,
    not_before: stage.after ? after(draft.now, stage.after) : null,
  };
}

export function enter(draft: Draft, run: Run, id: string): void {
  const { state } = run;
  const stage = stageOf(run, id);
  if (stage.subject === "keeps" && movedRef(draft, run)) return follow(draft, run, stage, "stale");
  const round = (own(state.rounds, id) ?? 0) + 1;
  const usedUp = stage.rounds !== undefined && round > stage.rounds;
  if (usedUp && stage.next.exhausted) return follow(draft, run, stage, "exhausted");

  state.rounds[id] = round;
  const before = state.steps.findLast(({ todos }) => todos.length > 0)?.todos[0] ?? null;
  const entries = (stage.for_each ?? [null]).map((item) => todoFor(draft, run, stage, item));
  const added = addTodos(draft, entries, { kind: run.schedule ? "schedule" : "lane", id: run.id, todo: before });
  const todos = added.map(({ todo }) => todo.id);
  const asks: Cause[] = [...(usedUp ? ["lane_rounds" as const] : []), ...(stage.gate ? ["lane" as const] : [])];
  state.visit = { stage: id, todos, open: todos, asks, gates: [], approval: null, results: [] };
  run.refs = stage.subject === "keeps" ? (state.subject?.seen.map(({ ref }) => ref) ?? []) : [];
  appendEvent(draft, "lane.entered", { todo: todos[0], data: { run: run.id, lane: run.lane.id, stage: id, round } });
  if (asks[0]) ask(draft, run, state.visit, asks[0]);
}

/** Whatever the visit still has open is taken back, so that no agent or owner acts on a stage that is over. */
function clear(draft: Draft, run: Run, visit: Visit): void {
  run.state.visit = null;
  run.refs = [];
  for (const todo of visit.open.map((id) => todoIn(draft, id))) if (!isClosed(todo)) cancelTodo(draft, todo);
  for (const gate of visit.gates.map((id) => gateIn(draft, id))) {
    if (gate.status === "open") dropGate(draft, gate, "stage_over");
  }
  const approval = visit.approval ? gateIn(draft, visit.approval) : undefined;
  if (approval?.action && !approval.grant_used_at) revokeGrant(draft, approval);
}

export function end(draft: Draft, run: Run, status: "finished" | "stopped", outcome: string, by?: Actor): void {
  if (run.state.visit) clear(draft, run, run.state.visit);
  run.status = status;
  run.ended_at = draft.now;
  appendEvent(draft, `lane.${status}`, { by, data: { run: run.id, lane: run.lane.id, outcome } });
}

/** Records the outcome, and goes where the stage says that it leads. */
export function follow(draft: Draft, run: Run, stage: Stage, outcome: string, told: Told = {}, done = false): void {
  const { state } = run;
  const { visit } = state;
  const revision = stage.subject && visit ? (state.subject?.revision ?? null) : null;
  const blank = { summary: null, evidence: [], metrics: {}, verdicts: {} };
  const step: Step = { stage: stage.id, outcome, todos: visit?.todos ?? [], revision, ...blank, ...told };
  state.steps = [...state.steps, step]
    .slice(-KEPT_STEPS)
    .map((kept, index, all) => (index < all.length - WHOLE_STEPS ? inShort(kept) : kept));
  if (done) state.done = [...state.done.filter((other) => other.stage !== stage.id), step];
  if (visit) clear(draft, run, visit);

  const moved = outcome === "stale" && movedRef(draft, run);
  if (moved) state.subject = pin(draft, moved);
  const target = own(stage.next, outcome) ?? stage.next.done ?? "finish";
  if (target === "finish" || target === "stop") end(draft, run, target === "stop" ? "stopped" : "finished", outcome);
  else enter(draft, run, target);
}
