import { test } from "vitest";
import { playScripts, RUNS } from "../core/kernel/property/play.ts";
import { serviceForFile } from "../support/story.ts";

const running = serviceForFile();
const runs = Math.ceil(RUNS / 25);
let now = Date.parse("2030-01-01T00:00:00Z");

async function shift(seconds) {
  now += seconds * 1000;
  await running.service.database.sql.unsafe(
    `create or replace function loopgate_now() returns timestamptz language sql volatile as $$ select '${new Date(now).toISOString()}'::timestamptz $$`,
  );
}

test("over random scripts, the store's queries agree with the naive model on the next todo and all else", {
  timeout: 30_000 * runs,
}, async () => {
  await shift(0);
  const call = (...args) => running.service.call(...args);
  await playScripts(() => ({ newGoal: running.newGoal, call, now: () => now, shift }), runs);
});
