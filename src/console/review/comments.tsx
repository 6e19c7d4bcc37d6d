/** Comments on lines, away from their diff: those that were sent, and those that wait to be. */
import type { ComponentChildren } from "preact";
import { lineCommentText } from "../../shared/line-comments.ts";
import { act, type Goal, type Todo } from "../data/api.ts";
import { type Draft, forget, type LineComment, type LineDraft, placeKey, writtenLines } from "../data/drafts.ts";
import { ErrorMessage, Exact } from "../ui/elements.tsx";
import { useAction } from "../ui/form.tsx";
import { t } from "../words/index.ts";

const NOTE_CHARACTERS = 2000;

export function QuotedLine({ line, children }: { line: LineComment; children?: ComponentChildren }) {
  return (
    <li>
      <p class="meta">
        <code>
          <Exact text={`${line.path}:${line.line}`} oneLine />
        </code>
        {line.side === "old" && <span>{t("A removed line")}</span>}
        {children}
      </p>
      {line.code.trim() && (
        <code class="quoted">
          <Exact text={line.code.trim()} />
        </code>
      )}
      <p class="prose">{line.comment}</p>
    </li>
  );
}

/** As few notes as will hold the comments, since a brief carries only the newest few. */
function asNotes(lines: LineDraft[]): LineDraft[][] {
  const notes: LineDraft[][] = [];
  for (const line of lines) {
    const last = notes.at(-1);
    if (last && noteText([...last, line]).length <= NOTE_CHARACTERS) last.push(line);
    else notes.push([line]);
  }
  return notes;
}

const noteText = (lines: LineDraft[]) => lines.map(lineCommentText).join("\n\n");

interface Props {
  goal: Goal;
  todo: Todo;
  draft: Draft;
  /** The id of the diff on the page. */
  diff?: string;
  /** Whether the page has a gate's buttons, which send the comments with the answer. */
  answering: boolean;
}

/** With no gate to answer, as when someone else was quicker, the comments can still go to the agent as notes. */
export function UnsentComments({ goal, todo, draft, diff, answering }: Props) {
  const { busy, error, run } = useAction();
  const lines = writtenLines(draft.typed.value);
  const comment = answering ? "" : draft.typed.value.comment;
  if (lines.length === 0 && !comment.trim()) return null;

  async function send(): Promise<void> {
    const addNote = (text: string) => act("note.add", { goal: goal.id, todo: todo.id, text });
    if (comment.trim()) await addNote(comment).then(() => forget(draft, { comment }));
    for (const note of asNotes(lines)) await addNote(noteText(note)).then(() => forget(draft, { lines: note }));
  }

  const remove = (gone: Parameters<typeof forget>[1]) => (
    <button type="button" class="small" onClick={() => forget(draft, gone)}>
      {t("Remove")}
    </button>
  );
  const withAnswer = answering && diff !== undefined;
  return (
    <>
      <details class="unsent" open={!withAnswer || lines.some((line) => line.diff !== diff)}>
        <summary>{t("Your comments, not sent yet")}</summary>
        <ul class="records">
          {comment.trim() && (
            <li>
              <p class="prose">{comment}</p>
              <p>{remove({ comment })}</p>
            </li>
          )}
          {lines.map((line) => (
            <QuotedLine key={placeKey(line)} line={line}>
              {line.diff !== diff && <span>{t("Written on another version of the work")}</span>}
              {remove({ lines: [line] })}
            </QuotedLine>
          ))}
        </ul>
      </details>
      {!withAnswer && goal.role !== "viewer" && goal.status !== "closed" && (
        <div class={answering ? "actions" : "actions pinned"}>
          <button type="button" class="primary" aria-busy={busy} onClick={() => run(send)}>
            {t("Send as a note")}
          </button>
          <small>
            {t(
              todo.closed_at
                ? "An agent reads it only if the todo is reopened."
                : "The agent reads it in its next turn.",
            )}
          </small>
          <ErrorMessage error={error} />
        </div>
      )}
    </>
  );
}
