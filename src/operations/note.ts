import { z } from "zod";
import { todoIn } from "../kernel/draft.ts";
import { addNote } from "../kernel/goal.ts";
import { todos } from "../store/facts/todos.ts";
import { listNotes } from "../store/reads/lists.ts";
import { GoalId, TodoId, text } from "./fields/basic.ts";
import { ANYONE, operation } from "./operation.ts";
import { byNumber, NextCursor, page, pageFields } from "./page.ts";
import { NoteShape, showNote } from "./shapes/records.ts";

export const noteOperations = [
  operation({
    name: "note.add",
    summary: "Leave guidance that later briefs carry, for the whole goal or for one todo.",
    callers: ["person"],
    role: "member",
    input: z.strictObject({ goal: GoalId, text: text(2000).describe("The guidance"), todo: TodoId.nullish() }),
    output: z.object({ note: NoteShape }),
    run: ({ input: { goal, text: words, todo }, store }) =>
      store.decide(
        goal,
        todos(todo ? [todo] : []),
        (draft) => addNote(draft, words, todo ? todoIn(draft, todo) : null),
        ({ result }) => ({ note: showNote(result) }),
      ),
  }),

  operation({
    name: "note.list",
    summary: "List people's notes, newest first.",
    callers: ANYONE,
    role: "viewer",
    input: z.strictObject({ goal: GoalId, ...pageFields }),
    output: z.object({ notes: z.array(NoteShape), next_cursor: NextCursor }),
    async run({ input, store, runtime }) {
      await store.look(input.goal);
      const { rows, next_cursor } = await page(
        input,
        byNumber,
        (slice) => listNotes(runtime.database, input.goal, slice),
        ({ seq }) => seq,
      );
      return { notes: rows.map(showNote), next_cursor };
    },
  }),
] as const;
