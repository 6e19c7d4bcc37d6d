import { z } from "zod";
import { listDeliveries } from "../store/reads/delivery-list.ts";
import { GoalId } from "./inputs/basic.ts";
import { ANYONE, operation } from "./operation.ts";
import { DeliveryShape } from "./outputs/gate.ts";
import { pick } from "./outputs/pick.ts";
import { Instant, iso } from "./outputs/time.ts";
import { byNumber, NextCursor, page, pageFields } from "./page.ts";

const Message = DeliveryShape.extend({
  kind: z.string().describe("What the message is, such as chat.gate"),
  channel: z.string().nullable(),
  subject: z.string().nullable().describe("What it shows, such as a gate's id"),
  question: z.string().nullable().describe("If it shows a gate, the gate's question"),
  attempts: z.int().describe("Tries since the last success"),
  due_at: Instant.nullable(),
  delivered_at: Instant.nullable(),
});

export const deliveryList = operation({
  name: "delivery.list",
  summary: "List a goal's chat messages and whether each arrived: failed ones first, then pending, then the latest.",
  callers: ANYONE,
  role: "viewer",
  input: z.strictObject({ goal: GoalId, ...pageFields }),
  output: z.object({ deliveries: z.array(Message), next_cursor: NextCursor }),
  async run({ input, store, runtime: { database } }) {
    await store.look(input.goal);
    const { rows, next_cursor } = await page(
      input,
      byNumber,
      (slice) => listDeliveries(database.sql, input.goal, slice),
      ({ place }) => place,
    );
    const deliveries = rows.map((row) => ({
      ...pick(row, Message),
      due_at: iso(row.due_at),
      delivered_at: iso(row.delivered_at),
    }));
    return { deliveries, next_cursor };
  },
});
