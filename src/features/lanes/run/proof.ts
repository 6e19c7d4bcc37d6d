/** What a stage asks of its evidence, beyond what the kernel asks of any todo's. Each check refuses the whole command. */
import type { Draft } from "../../../core/kernel/draft.ts";
import { isFresh } from "../../../core/kernel/evidence.ts";
import type { Metrics, Proof, Todo } from "../../../core/kernel/model.ts";
import type { Evidence } from "../../../core/kernel/records.ts";
import { Refusal } from "../../../core/kernel/refusal.ts";
import { own } from "../../../shared/json.ts";
import type { Stage } from "../file/schema.ts";
import type { Run, StageContext } from "./model.ts";

export const SIGNAL = "signal";

interface Result {
  verdict: string | null;
  metrics: Metrics;
  /** The ref that its evidence is about. */
  ref: string | null;
}

function lacking(what: string): Refusal {
  return new Refusal("evidence_required", `This stage needs ${what}. Add it and try again.`);
}

export function metricsOf(stage: Stage): string[] {
  return [...new Set([...stage.metrics, ...(stage.beats ? [stage.beats.metric] : [])])];
}

/** The latest value of each of the stage's metrics that these proofs have. */
export function measured(stage: Stage, proofs: readonly Proof[]): Metrics {
  const all: Metrics = Object.fromEntries(proofs.flatMap(({ metrics }) => Object.entries(metrics ?? {})));
  return Object.fromEntries(Object.entries(all).filter(([name]) => metricsOf(stage).includes(name)));
}

function requireMetrics(stage: Stage, todo: Todo, counted: readonly Proof[]): Metrics {
  const metrics = measured(stage, counted);
  // A rival is read from all of its passing evidence, so a stray note must not be able to lower the bar.
  const passing = todo.proof.filter(({ passed }) => passed);
  const anywhere = measured(stage, passing);
  const absent = metricsOf(stage).find((name) => own(metrics, name) === undefined || metrics[name] !== anywhere[name]);
  if (absent)
    throw lacking(`the metric "${absent}" in its "${counted[0]?.kind}" evidence, and no later value elsewhere`);
  return metrics;
}

function requireSubject(draft: Draft, { state: { subject } }: Run, stage: Stage, counted: readonly Proof[]): void {
  const revisionOf = ({ ref }: Proof) => (ref === null ? undefined : draft.refs.get(ref)?.revision);
  if (stage.subject === "sets") {
    const revisions = new Set(counted.map(revisionOf));
    if (revisions.has(undefined) || revisions.size > 1)
      throw lacking("evidence that names one ref and its exact revision");
    return;
  }
  const astray = counted.find((proof) => revisionOf(proof) !== subject?.revision);
  if (!astray) return;
  const about = `${subject?.ref} at ${subject?.revision}`;
  if (astray.ref === null) throw lacking(`its "${astray.kind}" evidence to name ${about}, as ref and revision`);
  const advice = "If you have changed it, report the new revision and finish with continue: it will be checked again.";
  throw new Refusal(
    "evidence_stale",
    `This stage is about ${about}, and your "${astray.kind}" evidence is not. ${advice}`,
  );
}

/** Refuses unless the todo has all that its stage needs. */
export function resultOf({ draft, run, visit, stage }: StageContext, todo: Todo): Result {
  const action = stage.gate?.action;
  if (visit.asks.length > 0) throw new Refusal("not_granted", "An owner has not approved this stage. Wait for that.");
  if (action && !draft.gates.get(visit.approval ?? "")?.grant_used_at) {
    const advice = `Call grant.use with the gate ${visit.approval} just before you act.`;
    throw new Refusal("not_granted", `This stage is done only once its grant for "${action}" is used. ${advice}`);
  }
  const good = todo.proof.filter((proof) => proof.passed && isFresh(draft, todo, proof));
  const verdict = good.findLast(({ kind }) => stage.verdicts.includes(kind));
  if (stage.verdicts.length > 0 && !verdict) {
    throw lacking(`a verdict: passing evidence of one of the kinds ${stage.verdicts.join(", ")}`);
  }
  const counted = good.filter((proof) => stage.requires.includes(proof.kind) || proof === verdict);
  if (stage.subject) requireSubject(draft, run, stage, counted);
  return {
    verdict: verdict?.kind ?? null,
    metrics: requireMetrics(stage, todo, counted),
    ref: counted.at(-1)?.ref ?? null,
  };
}

/** The same site, at or below the same path, with the same query values. */
function isWithin(address: string, scope: string): boolean {
  const [url, bound] = [new URL(address), new URL(scope)];
  const folder = (path: string) => (path.endsWith("/") ? path : `${path}/`);
  return (
    url.origin === bound.origin &&
    folder(url.pathname).startsWith(folder(bound.pathname)) &&
    !/\.\.%2f|\.\.%5c/i.test(url.pathname) &&
    [...bound.searchParams].every(([name, value]) => url.searchParams.getAll(name).includes(value))
  );
}

export function requireLinks({ links, within, signals }: Stage, { kind, url, passed }: Evidence): void {
  if (!url && passed && (links.includes(kind) || (signals && kind === SIGNAL))) {
    throw lacking(`a url on its "${kind}" evidence`);
  }
  if (url && within && !within.some((scope) => isWithin(url, scope))) {
    const scope = `This stage may read only within ${within.slice(0, 5).join(", ")}${within.length > 5 ? " and so on" : ""}`;
    throw new Refusal("forbidden", `evidence: ${url.slice(0, 200)} is out of scope. ${scope}. Leave it out.`);
  }
}
