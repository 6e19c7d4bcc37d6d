import type { Goal } from "../core/kernel/model.ts";
import { type Card, essential, plain, present, small } from "./cards/card.ts";
import { isPublic } from "./console-link.ts";
import type { Reply } from "./platform.ts";
import { callAs, type Visit, wordsOf } from "./visit.ts";

/** Registers an agent, and gives the line that connects it. The line holds its token, so the reply is never shared. */
export async function connectAgent(visit: Visit, goal: Pick<Goal, "id">, ...preface: string[]): Promise<Reply> {
  const words = wordsOf(visit).connect;
  const id = `${goal.id.slice(0, 48)}-agent-${visit.key
    .toLowerCase()
    .replace(/[^a-z0-9]/g, "")
    .slice(0, 6)}`;
  const { token } = await callAs(visit, "agent.register", { id, goals: [goal.id] });
  if (!token) return { text: [...preface, words.again(goal.id)].join(" ") };

  const url = visit.service.publicUrl();
  const line = `LOOPGATE_URL=${url} LOOPGATE_TOKEN=${token} loopgate connect claude-code --goal ${goal.id}`;
  const blocks = present([
    ...preface.map(plain),
    essential(plain(words.how)),
    essential({ kind: "text", style: "code", text: line }),
    small(words.hosts),
    !isPublic(url) && small(words.local),
  ]);
  return { text: words.sent, card: { language: visit.language, blocks } satisfies Card };
}
