import { expect, test, vi } from "vitest";
import { play, SEEDS } from "./unruly-agent.ts";
import { kernelWorld } from "./world.ts";

// All the games take a few seconds of CPU, which a loaded machine can stretch past the usual limit.
vi.setConfig({ testTimeout: 300_000 });

test("whatever an agent tries, what people asked for holds", async () => {
  const accepted: Record<string, number> = {};
  for (const seed of SEEDS) {
    const counts = await play(kernelWorld(), seed).catch((cause) => {
      throw new Error(`Seed ${seed}: ${cause.message}`, { cause });
    });
    for (const [name, count] of Object.entries(counts)) accepted[name] = (accepted[name] ?? 0) + count;
  }
  // A game in which every call was refused would prove nothing.
  for (const name of ["turn.finish", "todo.claim", "todo.edit", "todo.cancel", "gate.answer", "grant.use"]) {
    expect(accepted[name], name).toBeGreaterThan(0);
  }
});
