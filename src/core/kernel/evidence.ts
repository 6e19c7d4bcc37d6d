/** Evidence, the refs by which it goes stale, and what a todo needs of it in order to be done. */
import { attach } from "./attachment.ts";
import { appendEvent, type Draft, todoIn } from "./draft.ts";
import { fingerprint, gist } from "./fingerprint.ts";
import { type Metrics, type Proof, type Subject, type Todo, type Turn, turnScopeOf } from "./model.ts";
import type { Source } from "./records.ts";
import { Refusal } from "./refusal.ts";

/** The epoch of something stamped with a revision that its ref had already left. */
const STALE_EPOCH = 0;

function wasSeen(draft: Draft, { ref, revision }: Subject): boolean {
  const sightings = [...(draft.facts.sightings ?? []), ...draft.records.sighting];
  return sightings.some((seen) => seen.ref === ref && seen.revision === revision);
}

/** Puts a ref at a revision, even one that it has left before, and returns its epoch. */
export function moveRef(draft: Draft, subject: Subject): number {
  const { goal } = draft;
  const { ref, revision } = subject;
  const old = draft.refs.get(ref);
  if (old?.revision === revision) return old.epoch;

  if (!wasSeen(draft, subject)) draft.records.sighting.push({ goal: goal.id, ref, revision });
  const { seq } = appendEvent(draft, "ref.moved", { data: { ref, revision, from: old?.revision ?? null } });
  const posted_epoch = old && old.epoch <= goal.packet_seq ? old.epoch : (old?.posted_epoch ?? null);
  draft.refs.set(ref, { goal: goal.id, id: ref, revision, epoch: seq, posted_epoch });
  return seq;
}

/** A revision never seen before moves its ref. One seen earlier is a late arrival, and moves nothing. */
export function observeRevision(draft: Draft, subject: Subject): number {
  const current = draft.refs.get(subject.ref)?.revision === subject.revision;
  return !current && wasSeen(draft, subject) ? STALE_EPOCH : moveRef(draft, subject);
}

/** Records a revision that a known ref has already left, so that a late report of it moves nothing. */
export function notePastRevision(draft: Draft, { ref, revision }: Subject): void {
  if (!draft.refs.has(ref) || wasSeen(draft, { ref, revision })) return;
  draft.records.sighting.push({ goal: draft.goal.id, ref, revision });
}

export function isCurrent(draft: Draft, ref: string, epoch: number | null): boolean {
  return draft.refs.get(ref)?.epoch === epoch;
}

const MAX_EVIDENCE_PER_TURN = 1000;
export const MAX_KINDS_PER_TODO = 200;

export interface Claimed {
  summary: string;
  kind?: string | null;
  url?: string | null;
  ref?: string | null;
  revision?: string | null;
  passed?: boolean | null;
  metrics?: Metrics | null;
  source?: Source | null;
  /** They are no part of its fingerprint: a log that differs on every run would pass for progress. */
  attachments?: readonly string[] | null;
}

function withDefaults({ summary, kind, url, ref, revision, passed, metrics }: Claimed) {
  const subject = { ref: ref ?? null, revision: revision ?? null };
  return {
    summary,
    kind: kind ?? "note",
    url: url ?? null,
    ...subject,
    passed: passed ?? true,
    metrics: metrics ?? null,
  };
}

export function fingerprintOf(claimed: Claimed): string {
  const { summary, kind, url, ref, revision, passed, metrics } = withDefaults(claimed);
  const figures = Object.entries(metrics ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return fingerprint([gist(summary), kind, url, ref, revision, passed, figures]);
}

export function isFresh(draft: Draft, todo: Todo, { ref, epoch }: Proof): boolean {
  return ref === null ? epoch === todo.epoch : isCurrent(draft, ref, epoch);
}

/** Whether the todo has evidence at this ref's present revision. */
export function hasSeen(draft: Draft, todo: Todo, ref: string): boolean {
  return todo.proof.some((proof) => proof.ref === ref && isFresh(draft, todo, proof));
}

/** Once a todo has evidence with a ref, a bare "it works" no longer counts. A bare failure still does. */
function counts(todo: Todo, proof: Proof): boolean {
  return !todo.anchored || proof.ref !== null || !proof.passed;
}

export function requireRunner({ actor }: Draft, turn: Turn | null, field: "source" | "change"): Turn {
  if (turn?.supervised && !turnScopeOf(actor)) return turn;
  const what = field === "source" ? 'say "runner"' : "describe one";
  throw new Refusal(
    "forbidden",
    `${field}: only a runner, with the agent's own token in a turn that it supervises, may ${what}. Leave ${field} out.`,
  );
}

/** Stops counting some of a todo's evidence. It stays in the history. */
export function discountProof(todo: Todo, isSuperseded: (proof: Proof) => boolean): void {
  todo.proof = todo.proof.filter((proof) => !isSuperseded(proof));
}

/** A failure in a work turn is owed a pass, however stale it gets. A pass that could not prove the todo does not pay. */
function trackFailure(todo: Todo, turn: Turn | null, proof: Proof): void {
  const owed = todo.failing.includes(proof.kind);
  if (!proof.passed && !owed && (turn?.kind === "work" || turn?.kind === "repair")) {
    todo.failing = [...todo.failing, proof.kind];
  }
  if (proof.passed && owed && proof.epoch !== STALE_EPOCH && counts(todo, proof)) {
    todo.failing = todo.failing.filter((kind) => kind !== proof.kind);
  }
}

/** An owner's decision that the failures so far no longer stand in the way. The evidence itself stays on record. */
export function waiveFailures(todo: Todo): void {
  if (todo.failing.length === 0) return;
  discountProof(todo, ({ kind, passed }) => !passed && todo.failing.includes(kind));
  todo.failing = [];
}

/** Appends evidence to a todo. `turn` is null for evidence from outside, such as a CI result. */
export function addEvidence(draft: Draft, todo: Todo, turn: Turn | null, claimed: Claimed): void {
  const fields = withDefaults(claimed);
  const { kind, ref, revision, passed, metrics } = fields;
  const epoch = ref !== null && revision !== null ? observeRevision(draft, { ref, revision }) : todo.epoch;
  const source = claimed.source ?? "agent";
  const checked = source === "runner" && { checked_in: requireRunner(draft, turn, "source").id };
  const proof: Proof = { kind, passed, ref, epoch, fingerprint: fingerprintOf(claimed), metrics, ...checked };
  const previous = todo.proof.find((latest) => latest.kind === kind);

  if (turn) {
    if (++turn.evidence_count > MAX_EVIDENCE_PER_TURN) {
      throw new Refusal(
        "limit_reached",
        `A turn may add ${MAX_EVIDENCE_PER_TURN} pieces of evidence. Finish this one.`,
      );
    }
    // A monitor looks for a change from last time; other work, for something never seen.
    const earlier = turn.kind === "monitor" ? [previous?.fingerprint] : (draft.facts.fingerprints ?? []);
    if (!earlier.includes(proof.fingerprint)) turn.new_evidence = true;
  }

  if (ref !== null) todo.anchored = true;
  const hidesFailure = epoch === STALE_EPOCH && previous?.passed === false && isFresh(draft, todo, previous);
  if (counts(todo, proof) && !hidesFailure) todo.proof = [...todo.proof.filter((other) => other !== previous), proof];
  trackFailure(todo, turn, proof);
  if (todo.proof.length > MAX_KINDS_PER_TODO) {
    throw new Refusal("limit_reached", `A todo may have ${MAX_KINDS_PER_TODO} kinds of evidence. Reuse a kind.`);
  }

  const author = { turn: turn?.id ?? null, agent: turn?.agent ?? null, source };
  const stamp = appendEvent(draft, "evidence.added", { todo: todo.id, data: { kind, passed } });
  const about = { todo: todo.id, attachments: attach(draft, claimed.attachments, { todo: todo.id }) };
  draft.records.evidence.push({ epoch, fingerprint: proof.fingerprint, ...stamp, ...fields, ...author, ...about });
}

/** Why this todo's evidence would not do for `done`, or null if it would. */
export function missingProof(draft: Draft, todo: Todo): Refusal | null {
  const latest = todo.proof.filter((proof) => counts(todo, proof));
  const fresh = latest.filter((proof) => isFresh(draft, todo, proof));
  const hint = todo.anchored ? ", with its ref and revision" : "";

  const failure = fresh.find((proof) => !proof.passed);
  if (failure) {
    return new Refusal(
      "evidence_required",
      `The latest "${failure.kind}" evidence failed. Add one that passes${hint}.`,
    );
  }
  if (todo.failing[0]) {
    const cause = `The "${todo.failing[0]}" evidence failed earlier, and has not passed since.`;
    return new Refusal("evidence_required", `${cause} Add one that passes${hint}, or ask an owner to reopen the todo.`);
  }
  const required = todo.check ? [...todo.requires, todo.check.toLowerCase()] : todo.requires;
  const absent = required.find((kind) => !latest.some((proof) => proof.kind === kind));
  if (absent || latest.length === 0) {
    const what = absent ? `evidence of kind "${absent}"` : "evidence";
    return new Refusal("evidence_required", `${todo.id} needs passing ${what}${hint}. Add it and try again.`);
  }
  const stale = required.find((kind) => !fresh.some((proof) => proof.kind === kind));
  if (stale || fresh.length === 0) {
    const what = stale ? `"${stale}" evidence` : "evidence";
    return new Refusal("evidence_stale", `The ${what} for ${todo.id} is stale. Check again and add the result${hint}.`);
  }
  return shortfall(draft, todo, fresh);
}

/** Under a runner, a todo's check counts only if the runner itself ran it, in this turn, on the work as it is now. */
export function requireCheckRun(draft: Draft, todo: Todo, turn: Turn): void {
  if (!turn.supervised || !todo.check) return;
  const kind = todo.check.toLowerCase();
  const proof = todo.proof.find((latest) => latest.kind === kind && counts(todo, latest));
  if (!proof?.passed || proof.checked_in !== turn.id) {
    throw new Refusal(
      "evidence_required",
      `The runner has not seen the check "${kind}" pass in this turn. Run it, and add the result with source "runner".`,
    );
  }
  if (!isFresh(draft, todo, proof)) {
    throw new Refusal("evidence_stale", `The work has changed since the check "${kind}" ran. Run it again.`);
  }
}

function latestMetric(proofs: readonly Proof[], metric: string): number | undefined {
  return proofs.findLast(({ passed, metrics }) => passed && metrics && Object.hasOwn(metrics, metric))?.metrics?.[
    metric
  ];
}

function shortfall(draft: Draft, todo: Todo, fresh: readonly Proof[]): Refusal | null {
  if (!todo.beats) return null;
  const { metric, margin, direction, todo: rival } = todo.beats;
  const required = todo.requires.length > 0 ? fresh.filter(({ kind }) => todo.requires.includes(kind)) : fresh;
  const [ours, theirs] = [latestMetric(required, metric), latestMetric(todoIn(draft, rival).proof, metric)];
  if (ours === undefined || theirs === undefined) {
    const lacking = ours === undefined ? todo.id : rival;
    return new Refusal("evidence_required", `${lacking} has no passing evidence with the metric "${metric}".`);
  }
  // Rounded, so that 0.3 beats 0.2 by 0.1 although binary fractions say otherwise.
  const gain = Number((direction === "higher" ? ours - theirs : theirs - ours).toPrecision(12));
  if (gain > 0 && gain >= margin) return null;
  return new Refusal(
    "not_better",
    `"${metric}" is ${ours}; it must be ${direction} than ${rival}'s ${theirs} by ${margin}. Improve it, or end the turn otherwise.`,
  );
}
