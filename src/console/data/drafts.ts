/** What a person has typed for an agent and not yet sent. The browser stores each keystroke, so nothing is lost. */
import { type Signal, signal } from "@preact/signals";
import type { Gate } from "./api.ts";
import { withStorage } from "./preferences.ts";

export type LineComment = NonNullable<Gate["votes"][number]["line_comments"]>[number];

/** `diff` is the id of the diff's file, as a later diff has other lines at the same numbers. */
export type LineDraft = LineComment & { diff: string };
export type Place = Pick<LineDraft, "diff" | "path" | "side" | "line">;

interface Typed {
  comment: string;
  lines: LineDraft[];
}

export interface Draft {
  typed: Signal<Typed>;
  change(edit: (typed: Typed) => Partial<Typed>): void;
}

export const placeKey = ({ diff, path, side, line }: Place): string => JSON.stringify([diff, path, side, line]);

/** Leaves out a comment that was opened and never written. */
export const writtenLines = ({ lines }: Typed): LineDraft[] => lines.filter(({ comment }) => comment.trim());

function stored(key: string): Typed {
  const typed = withStorage((storage) => JSON.parse(storage.getItem(key) ?? "null") as Typed | null);
  return typeof typed?.comment === "string" && Array.isArray(typed.lines) ? typed : { comment: "", lines: [] };
}

const drafts = new Map<string, Draft>();

// Without this, a second tab would overwrite what was typed in the first.
window.addEventListener("storage", ({ key }) => {
  const draft = drafts.get(key ?? "");
  if (key && draft) draft.typed.value = stored(key);
});

/** `about` is a gate or, for a review, its todo: what was typed then outlives a gate that someone else answers. */
export function draftOf(person: string, goal: string, about: string): Draft {
  const key = `loopgate.draft.${person}.${goal}.${about}`;
  const known = drafts.get(key);
  if (known) return known;
  const typed = signal(stored(key));
  const draft: Draft = {
    typed,
    change(edit) {
      typed.value = { ...typed.value, ...edit(typed.value) };
      const kept = { ...typed.value, lines: writtenLines(typed.value) };
      withStorage((storage) =>
        kept.comment || kept.lines.length > 0 ? storage.setItem(key, JSON.stringify(kept)) : storage.removeItem(key),
      );
    },
  };
  drafts.set(key, draft);
  return draft;
}

/** Forgets only what is given, so that whatever was typed while it was being sent stays. */
export function forget(draft: Draft, gone: Partial<Typed>): void {
  const isGone = (line: LineDraft) =>
    gone.lines?.some((one) => placeKey(one) === placeKey(line) && one.comment === line.comment);
  draft.change(({ comment, lines }) => ({
    comment: comment === gone.comment ? "" : comment,
    lines: lines.filter((line) => !isGone(line)),
  }));
}
