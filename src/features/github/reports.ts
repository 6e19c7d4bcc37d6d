/** What GitHub says about a commit becomes evidence on the monitors that watch it, and wakes them. */

import { wakeMonitor } from "../../core/kernel/cascades.ts";
import { type Draft, todoIn } from "../../core/kernel/draft.ts";
import { addEvidence, fingerprintOf, isFresh, MAX_KINDS_PER_TODO } from "../../core/kernel/evidence.ts";
import type { Actor, Todo } from "../../core/kernel/model.ts";
import { withRelated } from "../../core/store/facts/commands.ts";
import { together } from "../../core/store/facts/load.ts";
import { refs } from "../../core/store/facts/refs.ts";
import { todos } from "../../core/store/facts/todos.ts";
import { reaction, type Tx } from "../../core/store/transaction.ts";
import { findRun } from "../lanes/sql/runs.ts";
import { ENDINGS, REPORT_PREFIX, type Report } from "./news.ts";
import { monitorsAt, reportsOn } from "./sql.ts";

/** The name under which a goal records that a repository has been connected. */
export const GITHUB = "github";
export const GITHUB_ACTOR: Actor = { kind: "service", id: "github" };

/** Leaves a monitor room for kinds of its own. */
const MAX_REPORTS = MAX_KINDS_PER_TODO / 2;

function tell(draft: Draft, monitor: Todo, ref: string, reports: readonly Report[]): void {
  const isOurs = ({ kind }: { kind: string }) => kind.startsWith(REPORT_PREFIX);
  // Once the pull request is over, a failed check stays on record but must not keep its monitor from ending.
  const over = reports.some(({ kind }) => ENDINGS.includes(kind));
  monitor.proof = monitor.proof.filter(
    (proof) => !isOurs(proof) || (isFresh(draft, monitor, proof) && (proof.passed || !over)),
  );

  for (const { sha, kind, summary, url, passed } of reports) {
    const claimed = { kind, summary, url, passed, ref, revision: sha, source: "github" as const };
    const print = fingerprintOf(claimed);
    const known = monitor.proof.some((proof) => proof.fingerprint === print && isFresh(draft, monitor, proof));
    const full = monitor.proof.length >= MAX_KINDS_PER_TODO && !monitor.proof.some((proof) => proof.kind === kind);
    if (known || full || (over && !passed)) continue;
    addEvidence(draft, monitor, null, claimed);
    wakeMonitor(draft, monitor);
  }
}

/** Safe to repeat. It is called whenever a report, a commit or a monitor arrives, since they come in any order. */
export async function tellMonitors(tx: Tx, goal: string, sha: string): Promise<void> {
  const reports = await reportsOn(tx.sql, goal, sha, MAX_REPORTS);
  const monitors = reports.length > 0 ? await monitorsAt(tx.sql, goal, sha) : [];
  if (monitors.length === 0) return;
  const facts = together(withRelated(todos(monitors.map(({ todo }) => todo))), refs(monitors.map(({ ref }) => ref)));
  await tx.decideAs(GITHUB_ACTOR, goal, facts, (draft) => {
    for (const { todo, ref } of monitors) tell(draft, todoIn(draft, todo), ref, reports);
  });
}

/** Checks often end before the stage that watches them has begun. */
export const tellNewMonitors = reaction({
  on: ["lane.entered"],
  when: ({ todo }, state) => state.goal.uses.includes(GITHUB) && Boolean(state.todos.get(todo ?? "")?.every_seconds),
  async run(tx, { goal, data }) {
    const subject = (await findRun(tx.sql, goal, data.run as string))?.state.subject;
    if (subject) await tellMonitors(tx, goal, subject.revision);
  },
});
