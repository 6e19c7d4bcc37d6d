/** A preset is a lane with a schedule: it runs when it is started, and again at each tick. */
import { Cron } from "croner";
import type { Draft } from "../../core/kernel/draft.ts";
import { fingerprint } from "../../core/kernel/fingerprint.ts";
import { SERVICE } from "../../core/kernel/model.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import type { Job } from "../../core/runtime/queue/job.ts";
import { nothing } from "../../core/store/facts/load.ts";
import { type Backend, serviceStore } from "../../core/store/store.ts";
import type { Tx } from "../../core/store/transaction.ts";
import { insertRows, newId } from "../../core/store/write.ts";
import type { Schedule } from "./run/model.ts";
import { MAX_RUNNING, type Plan, startRuns } from "./run/start.ts";
import {
  countRunning,
  deleteSchedules,
  findSchedule,
  schedulesDue,
  schedulesOf,
  setNextTick,
  takenKeys,
} from "./sql.ts";

const MAX_SCHEDULES = 50;

export function nextTick({ cron, time_zone }: Pick<Schedule, "cron" | "time_zone">, from: Date): Date | null {
  return new Cron(cron, { timezone: time_zone }).nextRun(from);
}

export function planOf({ id, lane, inputs, baselines }: Schedule): Plan {
  return { lane, inputs, baselines, schedule: id, key: id };
}

/** Null for a lane that has no schedule. */
export async function addSchedule(
  tx: Tx,
  { goal, now }: Draft,
  { lane, inputs, baselines = [] }: Plan,
): Promise<Schedule | null> {
  if (!lane.schedule) return null;
  const key = fingerprint([lane.id, inputs]);
  const others = await schedulesOf(tx.sql, goal.id);
  const twin = others.find((other) => other.key === key);
  if (twin) {
    throw new Refusal(
      "already_exists",
      `${lane.id} runs with these inputs already, as ${twin.id}. To change it, stop that first.`,
    );
  }
  if (others.length >= MAX_SCHEDULES) {
    throw new Refusal("limit_reached", `A goal may have ${MAX_SCHEDULES} schedules. Stop one first.`);
  }
  const timing = { cron: lane.schedule.cron, time_zone: lane.schedule.time_zone ?? goal.time_zone };
  const next_at = nextTick(timing, now);
  if (!next_at) throw new Refusal("invalid_input", `cron: "${timing.cron}" never comes round. Choose another pattern.`);
  const schedule: Schedule = { id: newId("schedule"), goal: goal.id, key, lane, inputs, baselines, ...timing, next_at };
  tx.write(insertRows(tx.sql, "lane_schedule", [schedule]));
  return schedule;
}

async function tick(tx: Tx, goal: string, id: string): Promise<void> {
  const { state } = await tx.decide(goal, nothing, () => {});
  const schedule = await findSchedule(tx.sql, id);
  if (!schedule || schedule.next_at > state.now) return;

  // The next tick is counted from now, so any number of missed ones make this one run.
  const next = nextTick(schedule, state.now);
  tx.write(next ? setNextTick(tx.sql, id, next) : deleteSchedules(tx.sql, goal, id));
  const busy = (await takenKeys(tx.sql, goal, [id], true)).length > 0;
  if (busy || (await countRunning(tx.sql, goal)) >= MAX_RUNNING) return;
  await startRuns(tx, goal, [planOf(schedule)], SERVICE);
}

export function scheduleJob(backend: Backend): Job {
  const { sql } = backend.database;
  return {
    name: "lane-schedule",
    due: () => schedulesDue(sql),
    async run(id) {
      const schedule = await findSchedule(sql, id);
      if (schedule) await serviceStore(backend).change((tx) => tick(tx, schedule.goal, id));
    },
  };
}
