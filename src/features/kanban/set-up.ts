/** Setting a Base up for a goal. Each step looks before it acts, so the whole can be run again at any point. */
import { setTimeout as sleep } from "node:timers/promises";
import { ChatFailure } from "../../chat/failure.ts";
import type { Actor, Goal } from "../../core/kernel/model.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { share, subscribe } from "./access.ts";
import type { Address } from "./address.ts";
import { caller, notYet } from "./calls.ts";
import { because, faultOf, isLarks } from "./faults.ts";
import { baseAt, makeBase, ownBase } from "./find-base.ts";
import { secondsToSettle } from "./records.ts";
import { goalsIn, readBase } from "./sql/bases.ts";
import { markAllNext } from "./sql/marks.ts";
import type { Base } from "./sql/model.ts";
import { ensureTables, offerGoal } from "./tables.ts";
import { ensureViews } from "./views.ts";
import { alone, type Renew, type Writer, writerOf } from "./writer.ts";

const MOST_GOALS = 100;
const PATIENCE_SECONDS = 25;
const PAUSES_SECONDS = [0.1, 0.2, 0.5, 1, 2, 3, 4];

export interface Order {
  goal: Goal;
  by: Actor;
  address: Address | undefined;
  rowLimit: number | undefined;
}

/** Someone is waiting for the link, so what may pass is tried again here, for some seconds. */
async function patiently<Result>(work: () => Promise<Result | "busy">): Promise<Result> {
  const deadline = Date.now() + PATIENCE_SECONDS * 1000;
  for (let tried = 0; ; tried++) {
    try {
      const result = await work();
      if (result === "busy") throw notYet("The Base is being written to.", 0);
      return result;
    } catch (error) {
      const pause = PAUSES_SECONDS[tried];
      const asked = (error instanceof ChatFailure && error.retryAfterSeconds) || 0;
      const inTime = Date.now() + asked * 1000 < deadline;
      if (pause === undefined || !inTime || !because(error, "busy", "lost", "nameTaken")) throw error;
      await sleep(Math.max(pause, asked) * 1000);
    }
  }
}

/** Joining shares the Base with this goal's chats, which shows them every goal in it. That is for those goals' owners to do. */
function requireMayJoin({ goal, by }: Order, present: Goal[]): void {
  if (present.some(({ id }) => id === goal.id)) return;
  if (by.kind === "person" && present.some(({ owners }) => !owners.includes(by.id))) {
    throw new Refusal("forbidden", "url: this Base shows a goal that you do not own. Ask its owner, or the admin.");
  }
  if (present.length >= MOST_GOALS) {
    throw new Refusal("limit_reached", `url: a Base may show ${MOST_GOALS} goals, and this one does. Use another.`);
  }
}

async function furnish(writer: Writer, order: Order): Promise<void> {
  const { sql, base } = writer;
  const { goal, rowLimit = base.row_limit } = order;
  const present = await goalsIn(sql, base.id);
  requireMayJoin(order, present);
  // The table may still hold rows from an earlier time, which must be found before any is made.
  const rejoins = base.layout.bot && !present.some(({ id }) => id === goal.id);
  try {
    await ensureTables(writer);
    await offerGoal(writer, goal);
    base.steps = [...(await ensureViews(writer)), ...(await subscribe(writer)), ...(await share(writer, goal))];
  } catch (error) {
    const justMade = because(error, "noBase", "noTable") && (await secondsToSettle(writer)) > 0;
    throw justMade ? notYet("Lark does not show the new Base yet.", 0) : error;
  }
  if (rowLimit !== base.row_limit) await markAllNext(sql, base.id);
  const reconcile_at = rejoins || base.fault ? await writer.now() : base.reconcile_at;
  await writer.save({ row_limit: rowLimit, reconcile_at, retry_at: null, failures: 0, fault: null });
}

async function chooseBase(runtime: Runtime, { goal, address }: Order, renew: Renew): Promise<Base> {
  const { sql } = runtime.database;
  const call = caller(runtime, renew);
  if (address) return baseAt(sql, call, goal, address);
  return (await ownBase(sql, call, goal)) ?? makeBase(sql, call, goal);
}

function refusalFor(error: unknown): unknown {
  if (!isLarks(error)) return error;
  const { cause, fix } = faultOf(error);
  if (because(error, "busy", "lost"))
    return new Refusal("unavailable", `${cause} Nothing is lost: try again in a minute.`);
  if (because(error, "noBase", "noNode")) return new Refusal("invalid_input", `url: ${cause} ${fix}`);
  return new Refusal("not_configured", `${cause} ${fix}`);
}

/** `join` records that the goal is shown in the Base. It runs while no other call can set either of them up. */
export async function setUp<Reply>(runtime: Runtime, order: Order, join: (base: Base) => Promise<Reply>) {
  const { sql } = runtime.database;
  async function attempt(renewGoal: Renew) {
    const chosen = await chooseBase(runtime, order, renewGoal);
    return alone(sql, chosen.id, async (renewBase) => {
      const base = (await readBase(sql, chosen.id)) ?? chosen;
      await furnish(
        writerOf(runtime, base, () => renewGoal().then(renewBase)),
        order,
      );
      return join(base);
    });
  }
  try {
    return await patiently<Reply>(() => alone(sql, `goal:${order.goal.id}`, attempt));
  } catch (error) {
    throw refusalFor(error);
  }
}
