/** What both a button and a command can do. */
import type { Goal } from "../core/kernel/model.ts";
import { line } from "../shared/text.ts";
import { quotaLine, type Resource } from "./cards/parts.ts";
import { serviceStore } from "./delivery/projector.ts";
import type { Reply } from "./platform.ts";
import { callAs, type Visit, wordsOf } from "./visit.ts";

const DONE = { pause: "paused", resume: "resumed", close: "closed" } as const;

export async function setStatus(visit: Visit, goal: Goal, change: keyof typeof DONE): Promise<Reply> {
  await callAs(visit, `goal.${change}`, { goal: goal.id });
  return { text: wordsOf(visit).done[DONE[change]](goal.id) };
}

/** The first line is the title, and any more are the description. */
export async function addTodo(visit: Visit, goal: Goal, text: string): Promise<Reply> {
  const [title = "", ...more] = text.trim().split("\n");
  const { todo } = await callAs(visit, "todo.add", { goal: goal.id, title, description: more.join("\n") });
  return { text: wordsOf(visit).done.added(goal.id, line(todo.title, 200)) };
}

export function quotaReply(visit: Visit, { id, quota, used }: Goal): Reply {
  const words = wordsOf(visit);
  return { text: `${id} · ${words.quota.label}: ${quotaLine(words, quota, used)}` };
}

export async function setQuota(visit: Visit, goal: Goal, limit: Resource, value: number | null): Promise<Reply> {
  await callAs(visit, "goal.update", { goal: goal.id, quota: { [limit]: value } });
  return quotaReply(visit, (await serviceStore(visit.service).readGoal(goal.id)).goal);
}
