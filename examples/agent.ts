// One turn, with a question on the way. Set LOOPGATE_URL, LOOPGATE_TOKEN and LOOPGATE_GOAL, then: npx tsx agent.ts
import { createClient, isApproved, waitForGate, withTurn } from "loopgate";

const loopgate = createClient();

const result = await withTurn(
  loopgate,
  async ({ brief, signal }) => {
    const asked = await loopgate.call("gate.ask", { question: `May I start on "${brief.todo.title}"?` });
    const gate = await waitForGate(loopgate, { gate: asked.gate.id }, { signal });
    if (!isApproved(gate)) return { outcome: "continue", handoff: { summary: "Not approved." } };

    // Your agent's work goes here. It must stop when `signal` fires.
    return { outcome: "done", evidence: [{ summary: "The TypeScript example ran." }] };
  },
  { wait_seconds: 60 },
);

console.log(result.ran ? result.todo.status : result.reason);
