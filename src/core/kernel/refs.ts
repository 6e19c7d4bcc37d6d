import { appendEvent, type Draft } from "./draft.ts";
import type { Subject } from "./model.ts";

/** The epoch of something stamped with a revision that its ref had already left. */
export const STALE_EPOCH = 0;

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
