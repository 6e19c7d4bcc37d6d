/** `serve --demo`: a sample goal, and a scripted agent that works on it. */
import {
  type Client,
  createClient,
  type Input,
  isApproved,
  isLoopgateError,
  type OpenTurn,
  type TurnReport,
  waitForGate,
  withTurn,
} from "../client/index.ts";
import { shorten } from "../shared/text.ts";

const OBJECTIVE =
  "Demo: ship CSV export in 2.0. A scripted agent plays this goal; no model runs and nothing is published.";

/** Each step waits for the one before. A step with a `question` asks it first. */
interface DemoStep {
  title: string;
  says: string;
  question?: Input<"gate.ask">;
}

const STEPS: DemoStep[] = [
  { title: "Write the CSV encoder", says: "the encoder is written" },
  {
    title: "Publish 2.0.0",
    says: "2.0.0 is published",
    question: {
      question: "Publish 2.0.0 to the registry?",
      context:
        "This question comes from the demo's scripted agent, which now waits for you. Whatever you choose, nothing is really published.",
      options: [
        { id: "approve", label: "Approve", effect: "approve", description: "The agent goes on at once" },
        {
          id: "revise",
          label: "Ask for changes",
          effect: "revise",
          description: "The agent reads your comment and asks again",
        },
        { id: "reject", label: "Reject", effect: "reject", description: "The todo stays blocked until you reopen it" },
      ],
      recommend: "approve",
    },
  },
  { title: "Announce the release", says: "the release is announced" },
];

export interface Demo {
  url: string;
  adminToken: string;
  signal: AbortSignal;
  log: (line: string) => void;
}

/** A sample goal, and a script that works on it as any agent would: over HTTP, with its own token. */
export async function runDemo({ url, adminToken, signal, log }: Demo): Promise<void> {
  const admin = createClient({ url, token: adminToken });
  const goal = await sampleGoal(admin);
  const name = `scripted-${goal}`;
  const { token } = await admin.call("agent.register", { id: name, goals: [goal] }).catch((error: unknown) => {
    if (!isLoopgateError(error, "already_exists")) throw error;
    return admin.call("token.rotate", { agent: name });
  });
  const agent = createClient({ url, token: token ?? "", goal });
  const say = (line: string) => log(`Demo (scripted): ${line}`);

  const [open] = (await agent.call("gate.list", { status: "open" })).gates;
  if (open) say(`"${open.question}" still waits. Open the sign-in link above to answer.`);

  while (!signal.aborted) {
    try {
      const result = await withTurn(agent, (turn) => play(agent, turn, say), {
        wait_seconds: 60,
        ttl_seconds: 2700,
        resume: true,
        signal,
      });
      if (!result.ran && result.decision === "stop") return;
      if (result.ran && result.todo.status === "done") say(`finished "${result.todo.title}".`);
    } catch (error) {
      // A rejection, a pause or a revoked lease ends the turn; the next one starts from what the person decided.
      if (!signal.aborted && !(isLoopgateError(error) && error.status === 409)) throw error;
    }
  }
}

/** The demo that is under way, else a new one: each start ends at a question. Someone's own goal is never touched. */
async function sampleGoal(admin: Client): Promise<string> {
  for (let run = 1; ; run++) {
    const id = run === 1 ? "demo" : `demo-${run}`;
    const found = await admin.call("goal.get", { goal: id }).catch((error: unknown) => {
      if (!isLoopgateError(error, "not_found")) throw error;
    });
    if (found?.goal.objective === OBJECTIVE && found.goal.status === "active") {
      if ((await admin.call("gate.list", { goal: id, status: "open" })).gates.length > 0) return id;
    }
    if (found) continue;
    await admin.call("goal.create", { id, objective: OBJECTIVE });
    let depends_on: string[] = [];
    for (const { title } of STEPS)
      depends_on = [(await admin.call("todo.add", { goal: id, title, depends_on })).todo.id];
    return id;
  }
}

async function play(
  agent: Client,
  { brief, signal }: OpenTurn & { signal: AbortSignal },
  say: (line: string) => void,
): Promise<TurnReport> {
  const step = STEPS.find(({ title }) => title === brief.todo.title);
  if (!step)
    return {
      outcome: "blocked",
      handoff: { summary: "The demo's agent is a script, and knows only its own three todos." },
    };

  // An answer that came while the service was stopped is in the brief.
  if (step.question && brief.answers[0]?.effect !== "approve") {
    const asked = await agent.call("gate.ask", step.question);
    say(`asked "${asked.gate.question}" Open the sign-in link above to answer.`);
    const gate = await waitForGate(agent, { gate: asked.gate.id }, { signal });
    say(gate.answer ? `${gate.answer.by} chose ${gate.answer.option}.` : `the question was ${gate.status}.`);
    if (!isApproved(gate))
      return {
        outcome: "continue",
        handoff: { summary: `Not approved. ${shorten(gate.answer?.comment ?? "", 1000)}` },
      };
  }
  return { outcome: "done", evidence: [{ summary: `Scripted, not real: ${step.says}.` }] };
}
