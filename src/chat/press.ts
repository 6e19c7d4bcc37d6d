import type { Goal } from "../core/kernel/model.ts";
import { Refusal } from "../core/kernel/refusal.ts";
import type { Card } from "./cards/card.ts";
import { gateCard } from "./cards/gate.ts";
import { chosenLabel } from "./cards/gate-choices.ts";
import type { Intent } from "./cards/intent.ts";
import { inUnits } from "./cards/parts.ts";
import { chatOf } from "./chat.ts";
import { connectAgent } from "./connect.ts";
import { KIND } from "./delivery/kinds.ts";
import { gateFacts } from "./facts.ts";
import { gatesOf, homeOf } from "./home.ts";
import type { Press, Reply } from "./platform.ts";
import { redrawAfterPress } from "./sql/cards.ts";
import { readGate } from "./sql/gates.ts";
import { readGoal } from "./sql/goals.ts";
import { peopleNamed } from "./sql/people.ts";
import { addTodo, setQuota, setStatus } from "./steer.ts";
import { callAs, Objection, type Visit, wordsOf } from "./visit.ts";

/** Long enough for the platform to have had its reply. */
const REDRAW_AFTER_MS = 700;

type Answering = Extract<Intent, { do: "answer" }>;

/** The pressed card as it should now be. An open gate's is left to its projection, which knows what kind of copy it is. */
async function redrawn(visit: Visit, goal: Goal, { gate: id, list }: Answering): Promise<Card | undefined> {
  if (list) return list === "home" ? homeOf(visit) : gatesOf(visit, goal);
  const gate = await readGate(visit.service.database.sql, goal.id, id);
  return gate && gate.status !== "open" ? gateCard(await gateFacts(visit.service, goal, gate)) : undefined;
}

async function tooLate(visit: Visit, { goal, gate: id }: Answering): Promise<string> {
  const { sql } = visit.service.database;
  const words = wordsOf(visit);
  const gate = await readGate(sql, goal, id);
  if (!gate?.answer) return gate?.status === "open" ? words.refusal.voted : words.refusal.gateClosed;
  const [first] = await peopleNamed(sql, [gate.answer.by]);
  return words.refusal.second(first?.name ?? gate.answer.by, chosenLabel(words, gate, gate.answer.option));
}

async function answer(visit: Visit, goal: Goal, intent: Answering, comment?: string): Promise<Reply> {
  const words = wordsOf(visit);
  let reply: Reply;
  try {
    const { gate } = await callAs(visit, "gate.answer", {
      goal: goal.id,
      gate: intent.gate,
      option: intent.option,
      comment,
    });
    reply = { text: words.done[gate.answer ? "answered" : "voted"](chosenLabel(words, gate, intent.option)) };
  } catch (error) {
    const code = error instanceof Refusal && error.code;
    if (code === "forbidden") throw new Objection(words.refusal.mayNotAnswer);
    if (code !== "already_answered" && code !== "gate_closed") throw error;
    reply = { text: await tooLate(visit, intent), failed: true };
  }
  // The answer is committed, so a failure to draw it must not read as a failure to answer.
  return { ...reply, redraw: await redrawn(visit, goal, intent).catch(() => undefined) };
}

async function act(visit: Visit, goal: Goal, { intent, comment }: Press): Promise<Reply> {
  switch (intent.do) {
    case "answer":
      return answer(visit, goal, intent, comment);
    case "pause":
    case "resume":
    case "close":
      return setStatus(visit, goal, intent.do);
    case "add":
      return addTodo(visit, goal, comment ?? "");
    case "connect":
      return connectAgent(visit, goal);
    case "reopen": {
      const { todo } = await callAs(visit, "todo.reopen", { goal: goal.id, todo: intent.todo });
      return { text: wordsOf(visit).done.reopened(todo.title) };
    }
    case "raise": {
      // A button on an old card must not lower a limit that has been raised since.
      const limit = goal.quota[intent.limit];
      return setQuota(
        visit,
        goal,
        intent.limit,
        limit === null ? null : Math.max(inUnits(intent.limit, limit), intent.to),
      );
    }
  }
}

export async function runPress(visit: Visit, press: Press): Promise<Reply> {
  const { sql } = visit.service.database;
  const { intent, message } = press;
  const began = Date.now();
  const goal = await readGoal(sql, intent.goal);
  if (!goal) throw new Objection(wordsOf(visit).refusal.stranger);
  visit.language = goal.language;
  try {
    return await act(visit, goal, press);
  } finally {
    if (message && chatOf(visit.service).platforms[visit.platform]?.undoesEditsDuringPress) {
      const gate = intent.do === "answer" ? intent.gate : null;
      const pressed = { goal: goal.id, gate, kinds: [KIND.gate, KIND.nudge], message, tookMs: Date.now() - began };
      await redrawAfterPress(sql, pressed, REDRAW_AFTER_MS).catch((error: unknown) =>
        visit.service.log.warn({ err: error }, "a pressed card may be out of date"),
      );
    }
  }
}
