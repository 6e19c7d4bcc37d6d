import fc from "fast-check";
import { expect, test } from "vitest";
import { checkLane } from "../../../src/features/lanes/file/read.ts";

const LANE = `id: sample
inputs:
  topic:
    default: cats
stages:
  write:
    title: Write about {{topic}}
    instructions: |
      Write it.
      Keep it short.
    requires: [draft]
    subject: sets
    rounds: 3
  check:
    title: Check it
    instructions: Check it.
    requires: [check]
    every: 30m
    subject: keeps
    next:
      failed: write
      stale: write
`;

test.each([
  ["a BOM", `\uFEFF${LANE}`],
  ["CRLF", LANE.replaceAll("\n", "\r\n")],
  ["CR", LANE.replaceAll("\n", "\r")],
  ["no-break spaces", LANE.replace(/^ +/gm, (indent) => "\u00a0".repeat(indent.length))],
  ["a no-break space after a name", LANE.replace("rounds: ", "rounds:\u00a0")],
  ["a Markdown fence", `\`\`\`yaml\n${LANE}\`\`\`\n`],
  ["a document marker", `---\n${LANE}...\n`],
  [
    "other letter case",
    LANE.replace("sample", "Sample").replace("sets", "SETS").replace("failed: write", "Failed: Write"),
  ],
  ["a word for a list", LANE.replace("[draft]", "draft")],
  ["a quoted number", LANE.replace("rounds: 3", 'rounds: "3"')],
  ["a duration in words", LANE.replace("30m", "0.5 hours")],
  ["an empty field", LANE.replace("    rounds", "    review:\n    rounds")],
  ["an alias", LANE.replace("failed: write", "failed: &back write").replace("stale: write", "stale: *back")],
])("a file with %s is the same lane", (_form, text) => {
  expect(checkLane(LANE).lane.stages).toHaveLength(2);
  expect(checkLane(text).lane).toEqual(checkLane(LANE).lane);
});

test.each([
  ["requires: [draft]", "requries: [draft]", 11, 'Did you mean "requires"?'],
  ["instructions: Check", "instrucions: Check", 16, 'Did you mean "instructions"?'],
  ["id: sample", "ID: sample", 1, 'Did you mean "id"?'],
  ["default: cats", "defualt: cats", 4, 'Did you mean "default"?'],
  ["default: cats", "type: number\n    default: cats", 5, "must be a number"],
  ["failed: write", "failed: wirte", 21, 'Did you mean "write"?'],
  ["failed: write", "faild: write", 21, 'Did you mean "failed"?'],
  ["failed: write", "failed: constructor", 21, "Use one of: write, check, finish, stop."],
  ["failed: write", "revise: write", 21, "only with a gate"],
  ["{{topic}}", "{{topci}}", 7, 'Did you mean "topic"?'],
  ["Write about {{topic}}", "{{topic}}", 7, "needs quotes"],
  ["subject: sets", "subject: set", 12, 'Did you mean "sets"?'],
  ["    subject: sets\n", "", 18, "no subject to keep"],
  ["    rounds: 3\n", "", 6, "rounds: 3"],
  ["rounds: 3", "rounds: 3\n    next: finish", 15, "nothing leads to this stage"],
  ["      stale: write\n", "", 19, "stale: <stage>"],
  ["30m", "30", 18, "with its unit"],
  ["  check:", "  write:", 14, "Rename or remove"],
  ["  check:", "  Write:", 5, "twice"],
  ["    title: Check it", "\ttitle: Check it", 15, "Indent with spaces"],
  ["title: Check it", "title: Check: it", 15, "in quotes"],
  ["title: Check it", "title: *it", 15, "no anchor"],
  ["title: Check it", 'title: "\\0"', 15, "NUL"],
  ["    title: Check it\n", "", 14, "stages.check.title: is required"],
  [/.*/s, "# Nothing yet\n", 1, "empty"],
  [/.*/s, "- a list", 1, "The file: must be"],
])("writing %s as %j is reported at line %i", (right, wrong, line, advice) => {
  expect(checkLane(LANE.replace(right, wrong)).problems[0]).toEqual({ line, message: expect.stringContaining(advice) });
});

test("text that looks like a number stays as it was typed", () => {
  const { lane } = checkLane(
    LANE.replace("cats", "1.10").replace("[check]", "[007]").replace("rounds: 3", "rounds: 3.0"),
  );
  expect([lane.inputs.topic.default, lane.stages[1].requires, lane.stages[0].rounds]).toEqual(["1.10", ["007"], 3]);
});

test("outside text may not stand in instructions", () => {
  const text = LANE.replace("default: cats", "untrusted: yes").replace("Write it.", "Write {{topic}}.");
  expect(checkLane(text).problems).toEqual([{ line: 8, message: expect.stringContaining("is untrusted") }]);
});

test("an input with no default may stand for a duration", () => {
  expect(checkLane(LANE.replace("default: cats", "").replace("30m", '"{{topic}}"')).lane.id).toBe("sample");
});

const laughs = Array.from(
  { length: 9 },
  (_, level) => `l${level + 1}: &l${level + 1} [${Array(9).fill(`*l${level}`).join(", ")}]`,
);

test.each([
  ["size", `${LANE}#${"x".repeat(64 * 1024)}`, "64 KiB"],
  ["aliases of aliases", `l0: &l0 [ha]\n${laughs.join("\n")}`, "expand to more than"],
  ["copies of a long text", `a: &a ${"x".repeat(50_000)}\nb: [${Array(20).fill("*a").join(", ")}]`, "256 KiB"],
  ["the number of names", Array.from({ length: 7000 }, (_, index) => `k${index}: 1`).join("\n"), "tokens"],
  [
    "copies of a long input",
    LANE.replace("cats", "x".repeat(20_000)).replace("[draft]", `"${"{{topic}}".repeat(4000)}"`),
    "add up to",
  ],
  ["an alias of itself", "a: &a [*a]", "hold themselves"],
  ["nesting", `a: ${"[".repeat(100)}${"]".repeat(100)}`, "nested"],
  ["nesting past any stack", `a: ${"[".repeat(30_000)}${"]".repeat(30_000)}`, "nested"],
])("%s is limited", (_what, text, words) => {
  expect(checkLane(text).problems).toMatchObject([{ message: expect.stringContaining(words) }]);
});

test("whatever is typed into a file, the answer is a lane or a problem with a line in that file", () => {
  const slips = fc.constantFrom(
    ..."[]{}:,&*!|>-?#'\"\n\t ".split(""),
    "<<: ",
    "null",
    "{{topic}}",
    "!!binary ",
    "!!set ",
    "1e999",
    "",
  );
  const edits = fc.array(fc.tuple(fc.nat(LANE.length), fc.nat(12), slips), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(edits, (all) => {
      const text = all.reduce((sofar, [at, cut, slip]) => sofar.slice(0, at) + slip + sofar.slice(at + cut), LANE);
      const { lane, problems } = checkLane(text);
      if (!lane) expect(problems[0].line).toBeLessThanOrEqual(text.split("\n").length);
    }),
    { seed: 9, numRuns: 300 },
  );
});
