/** Lark's events are only stored here. The Base's writer acts on them, in order, so they never race its own writes. */

import { z } from "zod";
import { type Listener, secondsSince } from "../../chat/lark/event.ts";
import { hasReceipt, keepReceipt } from "../../chat/sql/interactions.ts";
import { fingerprint } from "../../core/kernel/fingerprint.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { serviceStore } from "../../core/store/store.ts";
import type { Tx } from "../../core/store/transaction.ts";
import { storable } from "../../shared/text.ts";
import { goalsIn, insertMessage, type Message } from "./sql.ts";

export const KANBAN = "kanban";

export const projectionOf = (goal: string) => `${KANBAN}:${goal}`;

/** Each goal has a projection, and drawing any of them syncs the whole Base. So goals that share one share its batches. */
export function followKanban(tx: Tx, goal: string): void {
  tx.follow({ id: projectionOf(goal), goal, kind: KANBAN, topics: ["*"] });
}

const LATE_SECONDS = 120;

const Id = z.string().regex(/^[\w-]{1,200}$/);
const Values = z
  .array(z.object({ field_id: Id, field_value: z.string().nullish() }))
  .nullish()
  .transform((values) =>
    Object.fromEntries((values ?? []).map((one) => [one.field_id, storable(one.field_value ?? "")])),
  );
const InBase = z.object({ file_token: Id, table_id: Id });
const RecordsChanged = InBase.extend({
  revision: z.number().nullish(),
  operator_id: z.object({ open_id: Id.nullish().catch(null) }).nullish(),
  action_list: z.array(z.object({ record_id: Id, action: Id, before_value: Values, after_value: Values })),
});

/** Leaves a message for a Base's writer, and wakes it. With `event`, a second delivery leaves none. */
export async function sendToInbox(runtime: Runtime, base: string, message: Message, event?: string): Promise<void> {
  const [goal] = await goalsIn(runtime.database.sql, base);
  if (!goal) return;
  await serviceStore(runtime).change(async (tx) => {
    // This locks the goal, so two deliveries of one event take turns.
    followKanban(tx, goal.id);
    if (event && (await hasReceipt(tx.sql, event))) return;
    if (event) await keepReceipt(tx.sql, event);
    tx.write(insertMessage(tx.sql, base, message));
  });
}

export function baseListeners(runtime: Runtime): Record<string, Listener> {
  return {
    async "drive.file.bitable_record_changed_v1"({ header, event: body }) {
      const parsed = RecordsChanged.safeParse(body).data;
      if (!parsed) return;
      const changes = parsed.action_list.map(({ record_id, action, before_value, after_value }) => ({
        record: record_id,
        action,
        before: before_value,
        after: after_value,
      }));
      const edit = {
        table: parsed.table_id,
        revision: parsed.revision ?? null,
        editor: parsed.operator_id?.open_id ?? null,
      };
      // Lark may deliver an edit again under a new event id, so the table's revision names it where there is one.
      const event = fingerprint(["kanban", parsed.file_token, edit, changes, edit.revision ?? header.event_id]);
      const late = (secondsSince(header.create_time) ?? 0) > LATE_SECONDS;
      await sendToInbox(runtime, parsed.file_token, { kind: "edit", event, ...edit, late, changes }, event);
    },

    async "drive.file.bitable_field_changed_v1"({ event }) {
      const parsed = InBase.safeParse(event).data;
      if (parsed) await sendToInbox(runtime, parsed.file_token, { kind: "fields" });
    },
  };
}
