import { z } from "zod";
import { todos } from "../store/facts/todos.ts";
import { listEvents } from "../store/reads/lists.ts";
import { GoalId, Name, TodoId } from "./inputs/basic.ts";
import { ANYONE, operation } from "./operation.ts";
import { EventShape, showEvent } from "./outputs/records.ts";
import { bySeq, NewestFirst, NextCursor, page, pageFields, Seq } from "./page.ts";

export const eventOperations = [
  operation({
    name: "event.list",
    summary: "List a goal's history, oldest first.",
    callers: ANYONE,
    role: "viewer",
    readOnly: true,
    input: z.strictObject({
      goal: GoalId,
      after_seq: Seq.nullish().describe("Only events after this one"),
      type: z
        .string()
        .trim()
        .toLowerCase()
        .regex(/^[a-z]{1,30}(\.[a-z_.]{1,60})?$/, "must be a type like gate.answered, or a noun like gate.")
        .nullish()
        .describe("Only this type, or every type of this noun"),
      todo: TodoId.nullish(),
      actor: Name.nullish().describe("Only what this person or agent did"),
      newest_first: NewestFirst,
      ...pageFields,
    }),
    output: z.object({ events: z.array(EventShape), next_cursor: NextCursor }),
    async run({ input, store, runtime }) {
      const { goal, type, todo, actor, after_seq, newest_first } = input;
      await store.readGoal(goal, todos(todo ? [todo] : []));
      const where = {
        goal,
        type: type ?? undefined,
        todo: todo ?? undefined,
        actor: actor ?? undefined,
        since: after_seq ?? 0,
      };
      const order = newest_first ? "desc" : "asc";
      const { rows, next_cursor } = await page(input, bySeq, (slice) =>
        listEvents(runtime.database, where, slice, order),
      );
      return { events: rows.map(showEvent), next_cursor };
    },
  }),
] as const;
