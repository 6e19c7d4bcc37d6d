import fc from "fast-check";
import { expect, test } from "vitest";
import { advanceHead } from "../../../src/features/github/head.ts";

/** A branch's true history, in which pushes may share a second, and an order in which it is delivered, with repeats. */
const deliveries = fc.array(fc.nat(1), { minLength: 1, maxLength: 7 }).chain((gaps) => {
  const pushes = gaps.map((_gap, index) => ({
    before: index > 0 ? String(index - 1) : null,
    after: String(index),
    at: gaps.slice(0, index + 1).reduce((sum, gap) => sum + gap, 0),
    forced: false,
    created: index === 0,
  }));
  const twice = [...pushes, ...pushes.slice(0, 3)];
  return fc.shuffledSubarray(twice, { minLength: twice.length });
});

test("in whatever order pushes arrive, the head only goes forward, and ends at the last", () => {
  fc.assert(
    fc.property(deliveries, (pushes) => {
      let head;
      for (const push of pushes) {
        const next = advanceHead(head, push);
        expect(Number(next.sha)).toBeGreaterThanOrEqual(Number(head?.sha ?? 0));
        head = next;
      }
      expect(Number(head.sha)).toBe(Math.max(...pushes.map(({ after }) => Number(after))));
    }),
    { seed: 9, numRuns: 3000 },
  );
});
