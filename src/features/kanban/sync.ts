/** Brings a Base's marked rows up to date, and mends on the way what needs no person. */

import { changeRows } from "./change-rows.ts";
import { SHEETS } from "./columns.ts";
import { because } from "./faults.ts";
import { refreshFields } from "./fields.ts";
import { findLostRows, makeRows } from "./make-rows.ts";
import { reconcile, scan } from "./reconcile.ts";
import { requireSettled } from "./records.ts";
import { lowerLimit, makeRoom } from "./row-limit.ts";
import type { Sheet } from "./sql/model.ts";
import type { Writer } from "./writer.ts";

async function push(writer: Writer, sheet: Sheet): Promise<void> {
  await findLostRows(writer, sheet);
  const room = sheet === "tasks" ? await makeRoom(writer) : Infinity;
  await changeRows(writer, sheet);
  await makeRows(writer, sheet, room);
  // A create that was sent twice leaves its rows marked.
  await changeRows(writer, sheet);
}

/** Each kind of repair is tried once: if Lark refuses in the same way again, that is the sync's failure. */
async function pushAndMend(writer: Writer, sheet: Sheet): Promise<void> {
  const untried = new Set(["fields", "scan"]);
  for (;;) {
    try {
      return await push(writer, sheet);
    } catch (error) {
      if (because(error, "badField") && untried.delete("fields")) await refreshFields(writer, sheet);
      else if (because(error, "noRecord") && untried.delete("scan")) {
        await requireSettled(writer);
        await refreshFields(writer, sheet);
        await scan(writer, sheet);
      } else if (!(because(error, "full") && sheet === "tasks" && (await lowerLimit(writer)))) throw error;
    }
  }
}

export async function sync(writer: Writer): Promise<void> {
  const { base } = writer;
  const due = async () => base.reconcile_at <= (await writer.now());
  if (await due()) await requireSettled(writer);
  if (base.stale || (await due())) {
    for (const sheet of SHEETS) await refreshFields(writer, sheet);
    await writer.save({ stale: false });
  }
  if (await due()) await reconcile(writer);
  for (const sheet of SHEETS) await pushAndMend(writer, sheet);
}
