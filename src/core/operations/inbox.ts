import { z } from "zod";
import { inboxGates, inboxTotal } from "../store/reads/inbox.ts";
import { operation } from "./operation.ts";
import { GateShape, showGates } from "./outputs/gate.ts";
import { byName, NextCursor, page, pageFields } from "./page.ts";

export const listInbox = operation({
  name: "inbox.list",
  summary: "List the gates and reviews that wait for your answer, across your goals, oldest first.",
  callers: ["person"],
  input: z.strictObject(pageFields),
  output: z.object({
    gates: z.array(GateShape.extend({ todo_title: z.string().nullable() })),
    total: z.int(),
    next_cursor: NextCursor,
  }),
  async run({ input, caller, runtime: { database } }) {
    const { sql } = database;
    const [{ rows, next_cursor }, total] = await Promise.all([
      page(
        input,
        byName,
        (slice) => inboxGates(sql, caller.id, slice),
        ({ id }) => id,
      ),
      inboxTotal(sql, caller.id),
    ]);
    const gates = (await showGates(sql, rows)).map((gate, index) => ({
      ...gate,
      todo_title: rows[index]?.todo_title ?? null,
    }));
    return { gates, total, next_cursor };
  },
});
