import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { hasMode, MODES } from "../../../support/database.ts";
import { memoryJob, open, start } from "./support.ts";

function latch() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  onTestFinished(() => open());
  return { open, opened };
}

for (const mode of MODES) {
  describe.skipIf(!hasMode[mode])(`jobs in ${mode} mode`, () => {
    let place;
    beforeAll(async () => void (place = await open(mode)));
    afterAll(() => place.close());

    test("a burst of hints from a process that does no work is one run in one that does", async () => {
      const [idle, job] = [memoryJob("burst"), memoryJob("burst")];
      const producer = await start(place, [idle], false);
      for (let n = 0; n < 1_000; n++) producer.enqueue("burst", "goal:1");
      await expect.poll(() => producer.depth()).toEqual({ burst: 1 });
      producer.enqueue("burst", "goal:1");
      producer.enqueue("burst", "42", 150);
      await expect.poll(() => producer.depth()).toEqual({ burst: 2 });
      const worker = await start(place, [job]);
      await worker.drain();
      expect([job.ran.toSorted(), idle.ran]).toEqual([["42", "goal:1"], []]);
      expect(await worker.depth()).toEqual({ burst: 0 });
    });

    test("what is due runs with no hint, and again after it fails", async () => {
      const job = memoryJob("flaky", async () => {
        if (job.ran.length === 1) throw new Error("first try");
      });
      job.pending.add("a");
      const queue = await start(place, [job]);
      await expect.poll(() => job.pending.size).toBe(0);
      expect(queue.errors).toMatchObject([{ job: "flaky", id: "a" }]);
    });

    test("a slow kind holds up no other, and a hint during a run is not lost", async () => {
      const { open, opened } = latch();
      const [slow, quick] = [memoryJob("slow", () => opened), memoryJob("quick")];
      const queue = await start(place, [slow, quick]);
      for (const id of "abcdef") queue.enqueue("slow", id);
      await expect.poll(() => slow.ran).toHaveLength(2);
      queue.enqueue("slow", slow.ran[0]);
      queue.enqueue("quick", "z");
      await expect.poll(() => quick.ran).toEqual(["z"]);
      expect(slow.ran).toHaveLength(2);
      open();
      await queue.drain();
      expect(slow.ran).toHaveLength(7);
    });

    test("closing waits for a running job", async () => {
      const { open, opened } = latch();
      const job = memoryJob("closing", () => opened);
      job.pending.add("a");
      const queue = await start(place, [job]);
      await expect.poll(() => job.ran).toEqual(["a"]);
      setTimeout(open, 100);
      await queue.close();
      expect(job.pending.size).toBe(0);
    });
  });
}
