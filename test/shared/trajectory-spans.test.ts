import fc from "fast-check";
import { expect, test } from "vitest";
import { union, without } from "../../src/shared/trajectory/spans.ts";

const moment = fc.nat(30);
const spans = fc.array(fc.tuple(moment, moment), { maxLength: 8 });
const momentsIn = (set) =>
  set.flatMap(([from, to]) => Array.from({ length: Math.max(0, to - from) }, (_, step) => from + step));

test("joining and cutting spans agrees with doing so moment by moment", () => {
  const agrees = (kept, cut) => {
    const expected = [...new Set(momentsIn(kept))]
      .filter((time) => !momentsIn(cut).includes(time))
      .sort((a, b) => a - b);
    expect(momentsIn(without(union(kept), union(cut)))).toEqual(expected);
  };
  fc.assert(fc.property(spans, spans, agrees), { seed: 1, numRuns: 300 });
});
