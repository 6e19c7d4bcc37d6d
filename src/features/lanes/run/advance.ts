/** Load, decide, write, for a run. */

import type { Draft } from "../../../core/kernel/draft.ts";
import { SERVICE } from "../../../core/kernel/model.ts";
import { withRelated } from "../../../core/store/facts/commands.ts";
import { gates } from "../../../core/store/facts/gates.ts";
import { type Load, together } from "../../../core/store/facts/load.ts";
import { refs } from "../../../core/store/facts/refs.ts";
import { reviewable, todos } from "../../../core/store/facts/todos.ts";
import type { Tx } from "../../../core/store/transaction.ts";
import { updateRun } from "../sql/runs.ts";
import { type Run, stageOf } from "./model.ts";
import type { At } from "./outcomes.ts";
import { ask } from "./questions.ts";

/** The stage's own todos and gates, and all that the next stage may name. */
function runFacts({ state: { visit, subject, done, touched } }: Run): Load {
  const named = new Set([...(visit?.todos ?? []), ...done.flatMap((step) => step.todos), ...touched]);
  return together(
    withRelated(todos(visit?.open ?? [])),
    todos([...named].filter((id) => !visit?.open.includes(id))),
    gates([...(visit?.gates ?? []), ...(visit?.approval ? [visit.approval] : [])]),
    refs(subject?.seen.map(({ ref }) => ref) ?? []),
  );
}

async function decide(tx: Tx, run: Run, load: Load, rule: (at: At) => unknown): Promise<Draft> {
  const { state } = await tx.decideAs(SERVICE, run.goal, load, (draft) => {
    const { visit } = run.state;
    if (visit) rule({ draft, run, visit, stage: stageOf(run, visit.stage) });
    // Sent before the rule's events get their reactions, which read the run.
    tx.write(updateRun(tx.sql, run));
  });
  return state;
}

export async function advance(tx: Tx, run: Run, rule: (at: At) => unknown): Promise<Draft> {
  const before = run.state.visit;
  const state = await decide(tx, run, runFacts(run), rule);

  // A stage that nobody may take would otherwise wait in silence.
  const { visit } = run.state;
  if (visit && visit !== before && stageOf(run, visit.stage).not_by.length > 0) {
    await decide(tx, run, together(runFacts(run), reviewable(visit.open.slice(0, 1))), ({ draft }) => {
      if (!draft.facts.reviewable?.length) ask(draft, run, visit, "lane_peer");
    });
  }
  return state;
}
