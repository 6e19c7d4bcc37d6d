import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { jsonEntry, jsonHooks } from "../../../src/agent/hosts/connect/edits.ts";

const entry = jsonEntry("config.json", ["mcp", "loopgate"], { command: "loopgate" });
const hooks = jsonHooks("config.json", "codex", { Stop: { command: "loopgate hook codex stop" } });

test("adding and removing our entries keeps every value and comment of any file", () => {
  const gap = fc.constantFrom("", " ", "\n", "\n\t", " /* a, note */ ", " // a, note\n");
  const members = fc.subarray([
    '"a":_1',
    '"mcp":_{_"other":_{}_}',
    '"hooks":_{_"Stop":_[_{"command": "mine"}_,_2_]_}',
    '"z":_[_]',
  ]);
  const files = fc
    .tuple(members, fc.infiniteStream(gap))
    .map(([chosen, gaps]) => `_{_${chosen.join("_,_")}_}_`.replaceAll("_", () => gaps.next().value));
  const notes = (text) => text.split("a, note").length;
  const value = (text) => {
    const errors = [];
    const parsed = parse(text || "{}", errors);
    expect(errors).toEqual([]);
    return parsed;
  };

  const property = fc.property(files, (before) => {
    const after = hooks.apply(entry.apply(before));
    expect(value(after).mcp).toEqual({ ...value(before).mcp, loopgate: { command: "loopgate" } });
    expect(value(after).hooks.Stop).toEqual([
      { command: "loopgate hook codex stop" },
      ...(value(before).hooks?.Stop ?? []),
    ]);
    expect(hooks.apply(entry.apply(after))).toBe(after);
    const undone = entry.revert(hooks.revert(after));
    expect(value(undone)).toEqual(value(before));
    expect([notes(after), notes(undone)]).toEqual([notes(before), notes(before)]);
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test("an entry that the user moved to the end is removed with its comma", () => {
  const text = '{\n  "mcp": {\n    "other": {}, // mine\n    "loopgate": {}\n  }\n}\n';
  expect(entry.revert(text)).toBe('{\n  "mcp": {\n    "other": {} // mine\n  }\n}\n');
});
