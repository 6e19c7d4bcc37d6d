/** Files that belong to evidence, a gate, a note or a turn. The store keeps their bytes. */
import type { Draft } from "./draft.ts";
import type { Attachment, Goal } from "./model.ts";
import { notFound, Refusal } from "./refusal.ts";

export const MAX_FILE_BYTES = 25 * 1024 ** 2;
export const MAX_GOAL_BYTES = 1024 ** 3;
/** Every file counts as at least this much, which also bounds their number. */
const LEAST_BYTES = 4096;

export const roomTakenBy = (bytes: number) => Math.max(bytes, LEAST_BYTES);

export function requireSmallEnough(bytes: number): void {
  if (bytes <= MAX_FILE_BYTES) return;
  throw new Refusal("too_large", "body: is larger than 25 MiB. Send a smaller file, or link to it.");
}

export function requireRoomFor(goal: Goal, bytes: number): void {
  if (goal.attachment_bytes + roomTakenBy(bytes) <= MAX_GOAL_BYTES) return;
  throw new Refusal(
    "limit_reached",
    "This goal's files have reached 1 GiB. Ask an owner to free room with attachment.prune.",
  );
}

export function attachmentIn({ facts }: Draft, id: string): Attachment {
  const attachment = facts.attachments?.find((one) => one.id === id);
  if (!attachment) throw notFound("attachment", id);
  return attachment;
}

/** Ties files to what the latest event announced. That is how a todo lists them, and how retention knows their use. */
export function attach(
  draft: Draft,
  ids: readonly string[] | null | undefined,
  { todo = null, gate = null }: { todo?: string | null; gate?: string | null },
): Attachment[] {
  const { id: goal, event_seq: seq } = draft.goal;
  return [...new Set(ids)].map((id) => {
    draft.records.attachment_use.push({ goal, seq, at: draft.now, attachment: id, todo, gate });
    return attachmentIn(draft, id);
  });
}
