import { ChatFailure } from "../../chat/failure.ts";
import { after, secondsBetween } from "../../core/kernel/time.ts";
import type { Projected, Projector } from "../../core/runtime/projector.ts";
import type { Service } from "../../core/runtime/service.ts";
import { meterOf } from "./budget.ts";
import { readInbox } from "./edits.ts";
import { because, faultOf, isLarks } from "./faults.ts";
import { KANBAN } from "./follow.ts";
import { secondsToSettle } from "./records.ts";
import { baseOf, goalsIn, readBase } from "./sql/bases.ts";
import { anyMarked, markChanges } from "./sql/marks.ts";
import { sync } from "./sync.ts";
import { tellChats } from "./tell-chats.ts";
import { alone, type Writer, writerOf } from "./writer.ts";

/** Changes within this time share a write. */
const REST_SECONDS = 2;
/** A long wait is looked at again this often, which costs no call: the budget may have been raised. */
const LOOK_AGAIN_SECONDS = 600;
const BACKOFF = { passing: { first: 1, most: 300 }, fault: { first: 60, most: 6 * 3600 } };

/** The wait is the Base's, not the projection's, so neither another goal nor an edit can cut it short. */
async function secondsToWait({ runtime, base }: Writer, now: Date): Promise<number> {
  const { spent, secondsPerCall } = await meterOf(runtime).read();
  if (spent) return secondsPerCall;
  const rest = base.sync_calls && Math.max(REST_SECONDS, secondsPerCall * base.sync_calls);
  return Math.max(rest - secondsBetween(base.synced_at, now), secondsBetween(now, base.retry_at ?? now));
}

async function afterFailure(writer: Writer, error: unknown): Promise<Projected> {
  if (!isLarks(error)) throw error;
  const { base } = writer;
  const told = error instanceof ChatFailure ? error.retryAfterSeconds : undefined;
  if (error instanceof ChatFailure && error.code === "not_yet") return { outcome: "later", seconds: told ?? 1 };

  const justMade = because(error, "noBase", "noTable") && (await secondsToSettle(writer)) > 0;
  const passing = justMade || because(error, "busy", "lost", "noRecord");
  const { first, most } = BACKOFF[passing ? "passing" : "fault"];
  const failures = passing || base.fault ? base.failures : 0;
  const seconds = told ?? Math.min(first * 2 ** failures, most);
  await writer.save({ failures: failures + 1, retry_at: after(await writer.now(), seconds) });
  if (passing) return { outcome: "retry", error: error.message, seconds };

  const fault = faultOf(error);
  const known = base.fault?.told && base.fault.cause === fault.cause;
  await writer.save({ fault: { ...fault, told: known || (await tellChats(writer, fault)) } });
  return { outcome: "failed", error: `${fault.cause} ${fault.fix}`, seconds };
}

async function drawBase(service: Service, writer: Writer): Promise<Projected> {
  const { sql, base } = writer;
  await readInbox(service, writer);
  await markChanges(sql, base.id);

  const now = await writer.now();
  if (base.stale || base.reconcile_at <= now || (await anyMarked(sql, base.id))) {
    const wait = await secondsToWait(writer, now);
    if (wait > 0) return { outcome: "later", seconds: Math.min(wait, LOOK_AGAIN_SECONDS) };
    const failure = await sync(writer).then(
      () => undefined,
      (error: unknown) => afterFailure(writer, error),
    );
    const mended = !failure && { failures: 0, retry_at: null, fault: null };
    if (writer.calls > 0) await writer.save({ synced_at: await writer.now(), sync_calls: writer.calls, ...mended });
    if (failure) return failure;
  }
  // A Base whose goals are all closed is left alone until someone edits it.
  const live = (await goalsIn(sql, base.id)).some(({ status }) => status !== "closed");
  return { outcome: "delivered", again: live ? base.reconcile_at : null, restSeconds: writer.calls && REST_SECONDS };
}

export function kanbanProjector(service: Service): Projector {
  const { sql } = service.database;
  return {
    kind: KANBAN,
    queue: "kanban",
    async draw({ projection }) {
      const shownIn = await baseOf(sql, projection.goal);
      if (!shownIn) return { outcome: "gone" };
      const drawn = await alone(sql, shownIn.id, async (renew) =>
        drawBase(service, writerOf(service, (await readBase(sql, shownIn.id)) ?? shownIn, renew)),
      );
      return drawn === "busy" ? { outcome: "later", seconds: 1 } : drawn;
    },
  };
}
