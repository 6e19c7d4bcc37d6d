import { expect, onTestFinished, test } from "vitest";
import { runDemo } from "../../../src/server/demo.ts";
import { answerNextGate } from "../../support/cli.ts";
import { caller, startTestService } from "../../support/service.ts";

test("the scripted agent asks, asks again after a request for changes, outlasts a restart, and finishes", async () => {
  const { url, service, admin, stop } = await startTestService();
  onTestFinished(stop);
  const operator = caller(url, (await admin("token.rotate", { person: "operator" })).token, { goal: "demo" });
  const lines = [];
  const asked = (times) => expect.poll(() => lines.filter((line) => line.includes("asked")).length).toBe(times);
  function start() {
    const stopper = new AbortController();
    const running = runDemo({
      url,
      adminToken: service.adminToken,
      signal: stopper.signal,
      log: (line) => lines.push(line),
    });
    return () => {
      stopper.abort();
      return running;
    };
  }

  let stopDemo = start();
  await asked(1);
  await answerNextGate(operator, "revise", "Add the changelog");
  await asked(2);
  await stopDemo();

  stopDemo = start();
  await expect.poll(() => lines.join()).toContain("still waits");
  await answerNextGate(operator);
  await expect.poll(async () => (await operator("goal.get")).goal.counts.done).toBe(3);
  expect(lines.filter((line) => !line.includes("scripted"))).toEqual([]);
  await stopDemo();

  stopDemo = start();
  await asked(3);
  expect((await operator("gate.list", { goal: "demo-2", status: "open" })).gates).toHaveLength(1);
  await stopDemo();
});
