import { expect, test } from "vitest";
import { firstWord, readAmount, slug } from "../../src/chat/commands/parse.ts";
import { quietUntil } from "../../src/chat/delivery/follow.ts";

test.each([
  "add Fix it",
  "  ADD \u00a0 Fix   it ",
  "Add “Fix it”",
  "add ‘Fix it’",
  'add: "Fix it"',
  "\ufeffａｄｄ：「Fix it」",
  "`add Fix it`",
  "*add* Fix it",
])("%j is the same command", (typed) => expect(firstWord(typed)).toEqual(["add", "Fix it"]));

test("quotes inside a title are kept", () => {
  expect(firstWord('add "a" or "b"')[1]).toBe('"a" or "b"');
});

test.each([
  ["200", "slots", 200],
  ["1,000 Slots", "slots", 1000],
  ["$25.50", "usd", 25.5],
  ["usd 25", "usd", 25],
  ["2.5M tokens", "tokens", 2_500_000],
  ["tokens none", "tokens", null],
  ["０", "slots", 0],
])("the quota %j is read", (typed, limit, value) => expect(readAmount(typed)).toEqual({ limit, value }));

test.each(["1,5 usd", "-3", "2.5 slots", "$5 tokens", "lots", "5 apples"])("the quota %j is refused", (typed) => {
  expect(readAmount(typed)).toBeUndefined();
});

test("a goal's id comes from its objective", () => {
  expect(slug("Ship Café 2.0 before the launch", "goal")).toBe("ship-cafe-2-0");
  expect(slug("发布 2.0", "goal")).toBe("goal");
});

test.each([
  ["Asia/Shanghai", "22:00", "08:00", "2026-03-01T15:00Z", "2026-03-02T00:00Z"],
  ["Asia/Shanghai", "22:00", "08:00", "2026-03-01T14:00Z", "2026-03-02T00:00Z"],
  ["Asia/Shanghai", "22:00", "08:00", "2026-03-02T00:00Z", null],
  ["UTC", "12:00", "13:30", "2026-03-01T11:59Z", null],
  ["UTC", "12:00", "12:00", "2026-03-01T15:00Z", null],
  ["America/New_York", "22:00", "08:00", "2026-03-08T05:00Z", "2026-03-08T12:00Z"],
])("quiet hours in %s from %s to %s, at %s, end at %s", (time_zone, from, to, now, end) => {
  expect(quietUntil({ time_zone, quiet_hours: { from, to } }, new Date(now))).toEqual(end && new Date(end));
});
