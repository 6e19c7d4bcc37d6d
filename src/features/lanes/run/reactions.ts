/** A run moves in the transaction of whatever moved it, so no crash can come between a stage and the next. */
import { type Draft, gateIn, todoIn } from "../../../core/kernel/draft.ts";
import type { Todo } from "../../../core/kernel/model.ts";
import { type Event, type EventType, isOneOf } from "../../../core/kernel/records.ts";
import { type Reaction, reaction, type Tx } from "../../../core/store/transaction.ts";
import type { Stage } from "../file/schema.ts";
import { findRun, runIdsKeeping, stopAllRuns, tellingEvidence } from "../sql/runs.ts";
import { deleteSchedules } from "../sql/schedules.ts";
import { advance } from "./advance.ts";
import { LANES, type Run, runIdOf, stageOf } from "./model.ts";
import { end, type Told } from "./move.ts";
import {
  type At,
  onAnswered,
  onBlocked,
  onDone,
  onRefMoved,
  onReleased,
  onTakenBack,
  onUnfinished,
} from "./outcomes.ts";
import { resultOf } from "./proof.ts";

const TOLD_EVIDENCE = 3;

export function runIdIn({ todo }: Pick<Event, "todo">, state: Draft): string | undefined {
  return runIdOf(state.todos.get(todo ?? "")?.origin);
}

/** What the next stage, and the owner, should hear of this one. */
async function toldBy(tx: Tx, { requires, verdicts }: Stage, todo: string, state: Draft): Promise<Told> {
  return {
    summary: state.records.handoff.findLast((handoff) => handoff.todo === todo)?.summary ?? null,
    evidence: await tellingEvidence(tx.sql, todo, [...requires, ...verdicts], TOLD_EVIDENCE),
  };
}

/** The caller's reply is made from `state`, and should show what the lane then did to its todo. */
async function move(tx: Tx, run: Run, state: Draft, rule: (at: At) => unknown): Promise<void> {
  const after = await advance(tx, run, rule);
  for (const todo of state.todos.values()) Object.assign(todo, after.todos.get(todo.id));
}

/** A reaction to an event about a todo of a run's present stage. */
function onStage<Type extends EventType>(
  on: Type[],
  rule: (at: At, todo: Todo, told: Told, event: Event) => unknown,
  when: (event: Event<Type>) => boolean = () => true,
): Reaction {
  return {
    on,
    when: (event, state) => runIdIn(event, state) !== undefined && isOneOf(event, on) && when(event),
    async run(tx, event, state) {
      const id = event.todo ?? "";
      const run = await findRun(tx.sql, event.goal, runIdIn(event, state) ?? "");
      if (!run?.state.visit?.open.includes(id) || state.goal.status === "closed") return;
      const told = await toldBy(tx, stageOf(run, run.state.visit.stage), id, state);
      await move(tx, run, state, (at) => rule(at, todoIn(at.draft, id), told, event));
    },
  };
}

function askedByLane({ draft, visit }: At, { gate }: Event) {
  return gate && (visit.gates.includes(gate) || visit.approval === gate) ? gateIn(draft, gate) : undefined;
}

const subjectMoved = reaction({
  on: ["ref.moved"],
  when: (_event, state) => state.goal.uses.includes(LANES) && state.goal.status !== "closed",
  async run(tx, { goal, data }, state) {
    const handedIn = state.records.event.filter(({ type }) => type === "todo.done" || type === "review.requested");
    for (const id of await runIdsKeeping(tx.sql, goal, data.ref)) {
      const run = await findRun(tx.sql, goal, id);
      if (!run) continue;
      await move(tx, run, state, (at) => {
        for (const todo of at.visit.open.map((open) => todoIn(at.draft, open))) {
          // Work handed in at a new revision is refused, not quietly counted as done.
          if (handedIn.some((event) => event.todo === todo.id)) resultOf(at.draft, run, at.visit, at.stage, todo);
          // A monitor's holder only passes on what others did.
          const changedIt = state.actor.kind === "agent" && todo.last_agent === state.actor.id && !at.stage.every;
          if (changedIt) run.state.touched = [...new Set([...run.state.touched, todo.id])];
        }
        onRefMoved(at);
      });
    }
  },
});

export const runReactions: readonly Reaction[] = [
  subjectMoved,
  onStage(["todo.done"], onDone),
  // Checked now, or a reviewer would be asked to accept what could not be accepted.
  onStage(["review.requested"], ({ draft, run, visit, stage }, todo) => resultOf(draft, run, visit, stage, todo)),
  onStage(["turn.finished"], onUnfinished, ({ data }) => data.outcome === "continue" || data.outcome === "no_progress"),
  onStage(["todo.blocked"], onBlocked, ({ data }) => data.by === "agent"),
  onStage(["todo.reopened"], onReleased),
  onStage(["todo.cancelled"], ({ draft, run }) => end(draft, run, "stopped", "cancelled")),
  onStage(["gate.answered"], (at, _todo, _told, event) => {
    const gate = askedByLane(at, event);
    if (gate) onAnswered(at, gate);
  }),
  onStage(
    ["gate.withdrawn", "grant.revoked"],
    (at, todo, _told, event) => {
      const gate = askedByLane(at, event);
      if (gate) onTakenBack(at, todo, gate);
    },
    ({ type, data }) => type === "grant.revoked" || data.reason === "withdrawn",
  ),
  {
    on: ["goal.closed"],
    when: (_event, state) => state.goal.uses.includes(LANES),
    async run(tx, { goal, at }) {
      tx.write(stopAllRuns(tx.sql, goal, at));
      tx.write(deleteSchedules(tx.sql, goal));
    },
  },
];
