/** What a stage's holder may report and ask for while it works. */
import { fingerprint } from "../../../core/kernel/fingerprint.ts";
import { Refusal } from "../../../core/kernel/refusal.ts";
import type { Reaction } from "../../../core/store/transaction.ts";
import { findRun, runHeldBy, takenKeys } from "../sql/runs.ts";
import { LANES, stageOf } from "./model.ts";
import { requireLinks, SIGNAL } from "./proof.ts";
import { runIdIn } from "./reactions.ts";
import { startRuns } from "./start.ts";

/** Runs once for all the evidence of a command. Each signal not seen before starts a run of its own. */
const readEvidence: Reaction = {
  on: ["evidence.added"],
  when(event, state) {
    const [first] = state.records.evidence;
    return first?.seq === event.seq && first.turn !== null && runIdIn(event, state) !== undefined;
  },
  async run(tx, event, state) {
    const { records, actor } = state;
    const run = await findRun(tx.sql, event.goal, runIdIn(event, state) ?? "");
    const visit = run?.state.visit;
    if (!run || !visit?.open.includes(event.todo ?? "")) return;
    const stage = stageOf(run, visit.stage);
    for (const evidence of records.evidence) requireLinks(stage, evidence);
    if (!stage.signals) return;

    const { lane, inputs, baselines } = run;
    const signals = new Map(
      records.evidence.flatMap(({ kind, passed, summary, url }) =>
        kind === SIGNAL && passed && url ? [[signalKey(lane.id, url), { summary, url }]] : [],
      ),
    );
    for (const key of await takenKeys(tx.sql, run.goal, [...signals.keys()])) signals.delete(key);
    const plans = [...signals].map(([key, signal]) => ({ lane, inputs, baselines, key, signal, stage: stage.signals }));
    if (plans.length > 0) await startRuns(tx, run.goal, plans, actor);
  },
};

/** The fragment stays, as it is often all that tells two comments apart. */
function signalKey(lane: string, address: string): string {
  const url = new URL(address);
  for (const name of new Set(url.searchParams.keys())) if (name.startsWith("utm_")) url.searchParams.delete(name);
  url.searchParams.sort();
  return `signal:${fingerprint([lane, url.host, url.pathname.replace(/\/$/, ""), url.search, url.hash])}`;
}

const readOnly: Reaction = {
  on: ["gate.asked", "gate.joined", "grant.used"],
  when({ gate, actor_kind }, state) {
    const { subject, action } = state.gates.get(gate ?? "") ?? {};
    return actor_kind === "agent" && state.goal.uses.includes(LANES) && Boolean(subject ?? action);
  },
  async run(tx, { goal, actor }) {
    const run = await runHeldBy(tx.sql, goal, actor);
    if (run?.state.visit && stageOf(run, run.state.visit.stage).read_only) {
      const advice = "Say in your report what should be done, and leave it to an owner.";
      throw new Refusal(
        "forbidden",
        `This stage only reads and reports, so it can neither ask for a grant nor use one. ${advice}`,
      );
    }
  },
};

export const guards: readonly Reaction[] = [readEvidence, readOnly];
