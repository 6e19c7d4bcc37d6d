import { afterAll, beforeAll, expect, test } from "vitest";
import { startTestService } from "../support/service.ts";

let running;
beforeAll(async () => {
  running = await startTestService();
});
afterAll(() => running.stop());

const scrape = (token) =>
  fetch(`${running.url}/metrics`, { headers: token ? { authorization: `Bearer ${token}` } : {} });

async function figures() {
  const lines = (await (await scrape(running.service.adminToken)).text())
    .split("\n")
    .filter((line) => /^\w/.test(line));
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.lastIndexOf(" ")), Number(line.slice(line.lastIndexOf(" ")))]),
  );
}

test("metrics count decisions and calls, and show gates, leases, deliveries and queues as they stand", async () => {
  const { goal, owner, agent, addTodo } = await running.newGoal();
  const builder = await agent();
  await builder("quota.should-run");
  await addTodo();
  await builder("turn.begin");
  await expect(builder("turn.begin")).rejects.toMatchObject({ code: "lease_held" });
  const { gate } = await builder("gate.ask", { question: "Go on?" });
  await running.runJobs();
  await running.service.database.sql`
    insert into projection (id, goal, kind, subject, topics, priority, wanted, delivered, status, attempts, state, due_at)
    values ('backing off', ${goal}, 'test', ${gate.id}, '{}', 0, 1, 0, 'pending', 3, '{}', loopgate_now() + interval '1 day')`;
  await running.shift(600);

  const during = await figures();
  expect(during).toMatchObject({
    'loopgate_decisions_total{decision="quiet",reason="nothing_to_do"}': 1,
    'loopgate_decisions_total{decision="deliver",reason="todo_ready"}': 1,
    'loopgate_calls_total{operation="turn.begin",code="lease_held"}': 1,
    'loopgate_call_seconds_count{operation="turn.begin"}': 2,
    loopgate_database_up: 1,
    loopgate_open_gates: 1,
    loopgate_live_leases: 1,
    loopgate_pending_deliveries: 1,
  });
  for (const age of [during.loopgate_oldest_gate_seconds, during.loopgate_delivery_lag_seconds]) {
    expect(age).toBeGreaterThanOrEqual(600);
    expect(age).toBeLessThan(700);
  }
  expect(during.process_resident_memory_bytes).toBeGreaterThan(0);

  await owner("gate.answer", { gate: gate.id, option: "approve" });
  await running.shift(3_600);
  await running.service.queue().sweep();
  const after = await figures();
  expect(after).toMatchObject({ loopgate_open_gates: 0, loopgate_oldest_gate_seconds: 0, loopgate_live_leases: 0 });
  expect(Object.entries(after).find(([name]) => /^loopgate_queue_depth.*lease/.test(name))[1]).toBe(1);
});

test("only the admin may read them", async () => {
  const { owner } = await running.newGoal();
  expect([(await scrape()).status, (await scrape(owner.token)).status]).toEqual([401, 403]);
});
