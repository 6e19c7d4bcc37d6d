import { expect, test } from "vitest";
import { kernelWorld } from "../world.ts";
import { playScripts, RUNS } from "./play.ts";

test("whatever several agents, an owner and the clock do, the invariants hold after every step", {
  timeout: 2000 * RUNS,
}, async () => {
  const unreached = await playScripts(kernelWorld, RUNS);
  // A run that never gets near a rule says nothing about it.
  expect(unreached).toEqual([]);
});
