/** The one revision that a run's checks and approvals are about. */
import type { Draft } from "../../../core/kernel/draft.ts";
import { isCurrent } from "../../../core/kernel/refs.ts";
import type { Pinned, Run } from "./model.ts";

export function pin(draft: Draft, name: string): Pinned | null {
  const ref = draft.refs.get(name);
  return ref ? { ref: name, revision: ref.revision, seen: [{ ref: name, epoch: ref.epoch }] } : null;
}

/** The subject under one more name, whose moving also makes it stale. */
export function alsoAt(draft: Draft, subject: Pinned, name: string): Pinned {
  const others = subject.seen.some(({ ref }) => ref === name) ? [] : (pin(draft, name)?.seen ?? []);
  return { ...subject, seen: [...subject.seen, ...others] };
}

/** A ref that has left the subject's revision, even if it has since come back. */
export function movedRef(draft: Draft, { state }: Run): string | undefined {
  return state.subject?.seen.find(({ ref, epoch }) => !isCurrent(draft, ref, epoch))?.ref;
}
