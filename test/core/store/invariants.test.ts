import { test } from "vitest";
import { serviceForFile } from "../../support/story.ts";
import { expectInvariantsToHold } from "../kernel/property/play.ts";

const running = serviceForFile();
let now = Date.parse("2030-01-01T00:00:00Z");

async function shift(seconds) {
  now += seconds * 1000;
  await running.service.database.sql.unsafe(
    `create or replace function loopgate_now() returns timestamptz language sql volatile as $$ select '${new Date(now).toISOString()}'::timestamptz $$`,
  );
}

test("over random scripts, the store's queries agree with the naive model on the next todo and all else", {
  timeout: 360_000,
}, async () => {
  await shift(0);
  const call = (...args) => running.service.call(...args);
  await expectInvariantsToHold(() => ({ newGoal: running.newGoal, call, now: () => now, shift }), 12);
});
