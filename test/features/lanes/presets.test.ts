import { expect, test } from "vitest";
import { nextTick } from "../../../src/features/lanes/schedule.ts";
import { serviceForFile } from "../../support/story.ts";
import { begin, refused, route, seen, team, work } from "./harness.ts";

const world = serviceForFile();
const DAY = 86_400;
const runsOf = async (owner) => (await owner("lane.status")).runs;

test("daily-triage runs at once, then at nine in its time zone", async () => {
  const { owner, first } = await team(world, { time_zone: "Asia/Shanghai" });
  const { todos, schedule } = await owner("lane.start", { lane: "daily-triage" });
  expect(todos).toMatchObject([{ origin: { kind: "schedule" } }]);
  expect(schedule.next_at).toMatch(/T01:00:00/);
  await work(first, "triage", seen("digest"));
  await world.runJobs();
  expect(await runsOf(owner)).toMatchObject([{ status: "finished" }]);
  await world.advance(DAY);
  await work(first, "triage", seen("digest"));
  expect(await runsOf(owner)).toMatchObject([{ status: "finished" }, { status: "finished" }]);
});

test("a week of downtime makes one run, and no run starts while one is unfinished", async () => {
  const { owner, first, start } = await team(world);
  await start("pr-watch", { cron: "*/10 * * * *", time_zone: "europe/paris" });
  await work(first, "watch", seen("status"));
  await world.advance(7 * DAY);
  expect(await runsOf(owner)).toHaveLength(2);
  await world.advance(DAY);
  expect(await runsOf(owner)).toHaveLength(2);
  await work(first, "watch", seen("status"));
  await world.advance(600);
  expect(await runsOf(owner)).toHaveLength(3);
});

test("a schedule is not doubled, and ends when it is stopped or its goal is closed", async () => {
  const { owner, first, start } = await team(world);
  const { schedule, run } = await owner("lane.start", { lane: "daily-triage" });
  await refused(start("daily-triage"), "already_exists", schedule.id);
  await owner("lane.stop", { schedule: schedule.id, run: run.id });
  await world.advance(DAY);
  expect(await first("turn.begin")).toMatchObject({ reason: "nothing_to_do" });

  await start("daily-triage");
  await owner("goal.close");
  await world.advance(DAY);
  expect(await owner("lane.status")).toMatchObject({
    runs: [{ status: "stopped" }, { status: "stopped" }],
    schedules: [],
  });
});

test("nine o'clock stays nine when the clocks change, and a skipped or repeated hour ticks once", () => {
  const ticks = (cron: string, from: string) => {
    const first = nextTick({ cron, time_zone: "Europe/Paris" }, new Date(from));
    return [first, nextTick({ cron, time_zone: "Europe/Paris" }, first)].map((tick) => tick.toISOString().slice(5, 16));
  };
  expect(ticks("0 9 * * *", "2030-03-30T00:00Z")).toEqual(["03-30T08:00", "03-31T07:00"]);
  expect(ticks("30 2 * * *", "2030-03-30T12:00Z").map((tick) => tick.slice(0, 5))).toEqual(["03-31", "04-01"]);
  expect(ticks("30 2 * * *", "2030-10-26T12:00Z").map((tick) => tick.slice(0, 5))).toEqual(["10-27", "10-28"]);
});

test("changelog-draft cites each change, and hands its notes to the owner", async () => {
  const { first, start, answer } = await team(world);
  const run = await start("changelog-draft", { repository: "acme/app" });
  const collect = await begin(first, "collect");
  await refused(collect.done(seen("change")), "evidence_required", "url");
  await collect.done(seen("change", { url: "https://github.com/acme/app/pull/1" }));
  await work(first, "draft", seen("notes"));
  await answer("accept");
  expect(route(await run())).toEqual(["collect:change", "draft:done"]);
});

test.each([
  ["daily-triage", "triage", "deploy"],
  ["changelog-draft", "collect", "publish"],
  ["pr-watch", "watch", "merge"],
])("in %s an agent can neither ask for a grant nor use one that it has", async (lane, stage, action) => {
  const { first, start, answer } = await team(world);
  const subject = { ref: "acme/app#main", revision: "a1" };
  await first("gate.ask", { question: "May I?", action, subject });
  const gate = await answer("approve");
  await start(lane);
  await begin(first, stage);
  await refused(first("gate.ask", { question: "May I now?", action, subject }), "forbidden", "only reads");
  await refused(first("grant.use", { gate: gate.id, action, subject }), "forbidden", "only reads");
  const { turn, brief } = await first("turn.get");
  expect(brief.lane).toMatchObject({ read_only: true, keeps_subject: false, failure_route: false });
  const request = { turn: turn.id, command: "git push", digest: "ab" };
  await refused(first("permission.ask", { ...request, action }), "forbidden", "only reads");
  expect((await first("permission.ask", request)).decision).toBe("wait");
  expect((await first("gate.ask", { question: "Which week?" })).gate.status).toBe("open");
});
