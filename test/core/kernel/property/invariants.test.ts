import { test } from "vitest";
import { kernelWorld } from "../world.ts";
import { expectInvariantsToHold } from "./play.ts";

const runs = Number(process.env.PROPERTY_RUNS ?? 100);

test(
  "whatever several agents, an owner and the clock do, the invariants hold after every step",
  { timeout: 2000 * runs },
  () => expectInvariantsToHold(kernelWorld, runs),
);
