import { z } from "zod";
import { todoIn } from "../kernel/draft.ts";
import { addNote } from "../kernel/goal.ts";
import { noteFacts } from "../store/facts/commands.ts";
import { todos } from "../store/facts/todos.ts";
import { listNotes } from "../store/reads/lists.ts";
import { Attachments, GoalId, oneOf, TodoId, text } from "./inputs/basic.ts";
import { ANYONE, operation } from "./operation.ts";
import { NoteShape, showNote } from "./outputs/records.ts";
import { bySeq, NextCursor, page, pageFields } from "./page.ts";

export const noteOperations = [
  operation({
    name: "note.add",
    summary:
      "Leave a note on the whole goal or on one todo. A person's is guidance that later briefs carry; an agent's is for people to read.",
    callers: ["person", "agent"],
    role: "member",
    inTurn: true,
    tool: {
      listed: "turn",
      underRunner: "Leave a note on your todo for the people who follow it.",
      defaultsToHeldTodo: true,
    },
    input: z.strictObject({
      goal: GoalId,
      text: text(2000).describe("The note"),
      todo: TodoId.nullish(),
      attachments: Attachments,
    }),
    output: z.object({ note: NoteShape }),
    run: ({ input: { goal, text: words, todo, attachments }, store }) =>
      store.decide(
        goal,
        noteFacts(todo, attachments),
        (draft) => addNote(draft, words, todo ? todoIn(draft, todo) : null, attachments),
        ({ result }) => ({ note: showNote(result) }),
      ),
  }),

  operation({
    name: "note.list",
    summary: "List notes, newest first.",
    callers: ANYONE,
    role: "viewer",
    readOnly: true,
    input: z.strictObject({
      goal: GoalId,
      todo: TodoId.nullish().describe("Only the notes on this todo"),
      by_kind: oneOf(["person", "agent"]).nullish().describe("Only people's notes, or only agents'"),
      ...pageFields,
    }),
    output: z.object({ notes: z.array(NoteShape), next_cursor: NextCursor }),
    async run({ input, store, runtime }) {
      await store.readGoal(input.goal, todos(input.todo ? [input.todo] : []));
      const where = { goal: input.goal, todo: input.todo ?? undefined, by_kind: input.by_kind ?? undefined };
      const { rows, next_cursor } = await page(input, bySeq, (slice) => listNotes(runtime.database, where, slice));
      return { notes: rows.map(showNote), next_cursor };
    },
  }),
] as const;
