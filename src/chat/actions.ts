/** What both a button and a command can do. */
import type { Goal } from "../core/kernel/model.ts";
import { serviceStore } from "../core/store/store.ts";
import { line } from "../shared/text.ts";
import { type Card, essential, plain, present, small } from "./cards/card.ts";
import { gatesCard, homeCard, MOST_LISTED } from "./cards/home.ts";
import { quotaLine, type Resource } from "./cards/parts.ts";
import { idSuffix } from "./commands/parse.ts";
import { type ChatContext, callAs, wordsOf } from "./context.ts";
import { isPublic } from "./facts.ts";
import type { Reply } from "./platform.ts";
import { gatesWaitingFor, liveGoalsOf, openGatesOf } from "./sql/goals.ts";

const DONE = { pause: "paused", resume: "resumed", close: "closed" } as const;

export async function setStatus(context: ChatContext, goal: Goal, change: keyof typeof DONE): Promise<Reply> {
  await callAs(context, `goal.${change}`, { goal: goal.id });
  return { text: wordsOf(context).done[DONE[change]](goal.id) };
}

/** Closes the goal, unless that would leave more changes unlanded than the person was `told` of. */
export async function closeGoal(context: ChatContext, goal: Goal, told = 0): Promise<Reply> {
  const words = wordsOf(context);
  const { unlanded, unlanded_total } = await callAs(context, "change.list", { goal: goal.id, limit: 3 });
  if (unlanded_total <= told || goal.status === "closed") return setStatus(context, goal, "close");
  const more = unlanded_total > unlanded.length && words.card.more(unlanded_total - unlanded.length);
  const titles = present([...unlanded.map(({ title }) => `“${line(title, 60)}”`), more]);
  return { text: words.landing.notClosed(titles.join(", ")), failed: true };
}

/** The first line is the title, and any more are the description. */
export async function addTodo(context: ChatContext, goal: Goal, text: string): Promise<Reply> {
  const [title = "", ...more] = text.trim().split("\n");
  const { todo } = await callAs(context, "todo.add", { goal: goal.id, title, description: more.join("\n") });
  return { text: wordsOf(context).done.added(goal.id, line(todo.title, 200)) };
}

export function quotaReply(context: ChatContext, { id, quota, used }: Goal): Reply {
  const words = wordsOf(context);
  return { text: `${id} · ${words.quota.label}: ${quotaLine(words, quota, used)}` };
}

export async function setQuota(
  context: ChatContext,
  goal: Goal,
  limit: Resource,
  value: number | null,
): Promise<Reply> {
  await callAs(context, "goal.update", { goal: goal.id, quota: { [limit]: value } });
  return quotaReply(context, (await serviceStore(context.service).readGoal(goal.id)).goal);
}

/** Registers an agent, and gives the line that connects it. The line holds its token, so the reply is never shared. */
export async function connectAgent(context: ChatContext, goal: Pick<Goal, "id">, ...preface: string[]): Promise<Reply> {
  const words = wordsOf(context).connect;
  const id = `${goal.id.slice(0, 48)}-agent-${idSuffix(context.key, 6)}`;
  const { token } = await callAs(context, "agent.register", { id, goals: [goal.id] });
  if (!token) return { text: [...preface, words.again(goal.id)].join(" ") };

  const url = context.service.publicUrl();
  const line = `LOOPGATE_URL=${url} LOOPGATE_TOKEN=${token} loopgate connect claude-code --goal ${goal.id}`;
  const blocks = present([
    ...preface.map(plain),
    essential(plain(words.how)),
    essential({ kind: "text", style: "code", text: line }),
    small(words.hosts),
    !isPublic(url) && small(words.local),
  ]);
  return { text: words.sent, card: { language: context.language, blocks } satisfies Card };
}

/** Everything that waits for the person, in the language of the goal that they were last busy with. */
export async function homeOf({ service, person, language }: ChatContext): Promise<Card> {
  if (!person) return homeCard(language, [], 0, []);
  const { sql } = service.database;
  const [goals, gates] = await Promise.all([liveGoalsOf(sql, person.id), gatesWaitingFor(sql, person.id, MOST_LISTED)]);
  const waiting = gates.flatMap((gate) => {
    const goal = goals.find(({ id }) => id === gate.goal);
    return goal ? { goal, gate, movedTo: gate.moved_to } : [];
  });
  return homeCard(goals[0]?.language ?? language, waiting, gates[0]?.total ?? 0, goals);
}

export async function gatesOf({ service }: ChatContext, goal: Goal): Promise<Card> {
  const gates = await openGatesOf(service.database.sql, goal.id, MOST_LISTED);
  return gatesCard(
    goal,
    gates.map((gate) => ({ goal, gate, movedTo: gate.moved_to })),
    gates[0]?.total ?? 0,
  );
}
