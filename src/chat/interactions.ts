/** Acts on what a platform has verified: a press, a command, or a visit to the app's home. */
import { fingerprint } from "../core/kernel/fingerprint.ts";
import type { Goal } from "../core/kernel/model.ts";
import { Refusal } from "../core/kernel/refusal.ts";
import type { Service } from "../core/runtime/service.ts";
import { peopleNamed, personWithAccount } from "../core/store/directory.ts";
import { addTodo, closeGoal, connectAgent, gatesOf, homeOf, setQuota, setStatus } from "./actions.ts";
import type { Card, Intent } from "./cards/card.ts";
import { chosenLabel, gateCard } from "./cards/gate.ts";
import { inUnits } from "./cards/parts.ts";
import { runCommand } from "./commands/index.ts";
import { type ChatContext, ChatRefusal, callAs, isTransient, refusalReply, wordsOf } from "./context.ts";
import { KIND } from "./delivery/follow.ts";
import { gateFacts } from "./facts.ts";
import type { Command, InteractionHandler, Press, Reply } from "./platform.ts";
import { chatOf } from "./platforms.ts";
import { liftFault } from "./sql/channels.ts";
import { readGate, readGoal } from "./sql/goals.ts";
import { hasReceipt, keepReceipt, redrawAfterPress } from "./sql/interactions.ts";

/** Long enough for the platform to have had its reply. */
const REDRAW_AFTER_MS = 700;

type Answering = Extract<Intent, { do: "answer" }>;

/** The pressed card as it should now be. An open gate's is left to its projection, which knows what kind of copy it is. */
async function redrawn(context: ChatContext, goal: Goal, { gate: id, list }: Answering): Promise<Card | undefined> {
  if (list) return list === "home" ? homeOf(context) : gatesOf(context, goal);
  const gate = await readGate(context.service.database.sql, goal.id, id);
  return gate && gate.status !== "open" ? gateCard(await gateFacts(context.service, goal, gate)) : undefined;
}

async function tooLate(context: ChatContext, { goal, gate: id }: Answering): Promise<string> {
  const { sql } = context.service.database;
  const words = wordsOf(context);
  const gate = await readGate(sql, goal, id);
  if (!gate?.answer) return gate?.status === "open" ? words.refusal.voted : words.refusal.gateClosed;
  const [first] = await peopleNamed(sql, [gate.answer.by]);
  return words.refusal.second(first?.name ?? gate.answer.by, chosenLabel(words, gate, gate.answer.option));
}

async function answer(context: ChatContext, goal: Goal, intent: Answering, comment?: string): Promise<Reply> {
  const words = wordsOf(context);
  let reply: Reply;
  try {
    const { gate } = await callAs(context, "gate.answer", {
      goal: goal.id,
      gate: intent.gate,
      option: intent.option,
      comment,
    });
    reply = { text: words.done[gate.answer ? "answered" : "voted"](chosenLabel(words, gate, intent.option)) };
  } catch (error) {
    const code = error instanceof Refusal && error.code;
    if (code === "forbidden") throw new ChatRefusal(words.refusal.mayNotAnswer);
    if (code !== "already_answered" && code !== "gate_closed") throw error;
    reply = { text: await tooLate(context, intent), failed: true };
  }
  // The answer is committed, so a failure to draw it must not read as a failure to answer.
  return { ...reply, redraw: await redrawn(context, goal, intent).catch(() => undefined) };
}

async function act(context: ChatContext, goal: Goal, { intent, comment }: Press): Promise<Reply> {
  switch (intent.do) {
    case "answer":
      return answer(context, goal, intent, comment);
    case "pause":
    case "resume":
      return setStatus(context, goal, intent.do);
    case "close":
      return closeGoal(context, goal, intent.unlanded);
    case "add":
      return addTodo(context, goal, comment ?? "");
    case "connect":
      return connectAgent(context, goal);
    case "reopen": {
      // The button may be on an old card, and reopening would throw away work that has been handed in since.
      const target = { goal: goal.id, todo: intent.todo };
      const { in_review, title } = (await callAs(context, "todo.get", target)).todo;
      if (in_review) return { text: wordsOf(context).done.notReopened(title) };
      const { todo } = await callAs(context, "todo.reopen", target);
      return { text: wordsOf(context).done.reopened(todo.title) };
    }
    case "raise": {
      // A button on an old card must not lower a limit that has been raised since.
      const limit = goal.quota[intent.limit];
      return setQuota(
        context,
        goal,
        intent.limit,
        limit === null ? null : Math.max(inUnits(intent.limit, limit), intent.to),
      );
    }
  }
}

async function runPress(context: ChatContext, press: Press): Promise<Reply> {
  const { sql } = context.service.database;
  const { intent, message } = press;
  const began = Date.now();
  const goal = await readGoal(sql, intent.goal);
  if (!goal) throw new ChatRefusal(wordsOf(context).refusal.stranger);
  context.language = goal.language;
  try {
    return await act(context, goal, press);
  } finally {
    if (message && chatOf(context.service).platforms[context.platform]?.undoesEditsDuringPress) {
      const gate = intent.do === "answer" ? intent.gate : null;
      const pressed = { goal: goal.id, gate, kinds: [KIND.gate, KIND.nudge], message, tookMs: Date.now() - began };
      await redrawAfterPress(sql, pressed, REDRAW_AFTER_MS).catch((error: unknown) =>
        context.service.log.warn({ err: error }, "a pressed card may be out of date"),
      );
    }
  }
}

/**
 * An operation's idempotency key covers only what changed state. The receipt covers the rest: a press that was
 * refused must not succeed when it is replayed later, and a replayed command must not be answered twice.
 */
async function actOnce(context: ChatContext, interaction: Press | Command): Promise<Reply | undefined> {
  const { sql } = context.service.database;
  if (await hasReceipt(sql, context.key)) return undefined;
  const acting = interaction.kind === "press" ? runPress(context, interaction) : runCommand(context, interaction);
  const reply = await acting.catch((error: unknown) =>
    isTransient(error) ? Promise.reject(error) : refusalReply(context, error),
  );
  await keepReceipt(sql, context.key).catch((error: unknown) =>
    context.service.log.warn({ err: error }, "a receipt was not kept"),
  );
  return reply;
}

/** What every platform's adapter hands its verified interactions to. */
export function interactions(service: Service): InteractionHandler {
  const { sql } = service.database;
  return async (interaction) => {
    if (interaction.kind === "invited") {
      await liftFault(sql, interaction);
      return undefined;
    }
    const { platform, user, id } = interaction;
    const context: ChatContext = {
      service,
      platform,
      person: undefined,
      language: "en",
      key: fingerprint([platform, user, id]),
    };
    try {
      context.person = await personWithAccount(sql, platform, user);
      return interaction.kind === "home"
        ? { text: "", card: await homeOf(context) }
        : await actOnce(context, interaction);
    } catch (error) {
      return refusalReply(context, error);
    }
  };
}
