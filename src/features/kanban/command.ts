import { type Block, essential, field, plain, present } from "../../chat/cards/card.ts";
import type { AskedOfGoal, ChatCommand } from "../../chat/commands/command.ts";
import { firstWord } from "../../chat/commands/parse.ts";
import type { Reply } from "../../chat/platform.ts";
import { callAs, Objection, wordsOf } from "../../chat/visit.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import { baseWords } from "./words.ts";

async function create({ visit, goal, rest }: AskedOfGoal): Promise<Reply> {
  const { language } = visit;
  const words = baseWords(language).reply;
  const { kanban } = await callAs(visit, "kanban.create", { goal: goal.id, url: rest || undefined }).catch(
    (error: unknown) => {
      // Chat has stock words for these, which would hide the cause.
      const ours = error instanceof Refusal && (error.code === "unavailable" || error.message.startsWith("url: "));
      throw ours ? new Objection(error.message) : error;
    },
  );
  const blocks = present<Block>([
    essential(plain(words.ready(goal.id))),
    { kind: "link", label: words.link, url: kanban.url },
    kanban.steps.length > 0 && essential(field(words.byHand, kanban.steps.join("\n"))),
  ]);
  return { text: `${words.ready(goal.id)} ${kanban.url}`, card: { language, blocks } };
}

async function reconcile({ visit, goal }: AskedOfGoal): Promise<Reply> {
  const { kanban } = await callAs(visit, "kanban.reconcile", { goal: goal.id });
  return { text: present([baseWords(visit.language).reply.reconciling(goal.id), kanban.error]).join(" ") };
}

async function remove({ visit, goal }: AskedOfGoal): Promise<Reply> {
  await callAs(visit, "kanban.remove", { goal: goal.id });
  return { text: baseWords(visit.language).reply.removed(goal.id) };
}

const VERBS = new Map([
  ["create", create],
  ["reconcile", reconcile],
  ["sync", reconcile],
  ["同步", reconcile],
  ["remove", remove],
  ["移除", remove],
]);

export const kanbanCommand: ChatCommand = {
  name: "kanban",
  aliases: ["kanban.create", "多维表格"],
  takes: "[link | sync | remove]",
  goal: "words",
  summary: { en: "show the goal as a Kanban in a Lark Base", zh: "在多维表格中以看板显示目标" },
  run(asked) {
    const [word, rest] = firstWord(asked.rest);
    const verb = VERBS.get(word);
    // What follows "remove" may be a goal's id in the wrong place, and must not fall to the chat's own goal.
    if (verb && verb !== create && rest)
      throw new Objection(wordsOf(asked.visit).command.usage(`kanban [goal] ${word}`));
    return verb ? verb({ ...asked, rest }) : create(asked);
  },
};
