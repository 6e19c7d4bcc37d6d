import { type Block, essential, field, plain, present } from "../../chat/cards/card.ts";
import type { ChatCommand, GoalCommandRequest } from "../../chat/commands/command.ts";
import { firstWord } from "../../chat/commands/parse.ts";
import { ChatRefusal, callAs, wordsOf } from "../../chat/context.ts";
import type { Reply } from "../../chat/platform.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import { baseWords } from "./words.ts";

async function create({ context, goal, rest }: GoalCommandRequest): Promise<Reply> {
  const { language } = context;
  const words = baseWords(language).reply;
  const { kanban } = await callAs(context, "kanban.create", { goal: goal.id, url: rest || undefined }).catch(
    (error: unknown) => {
      // Chat has stock words for these, which would hide the cause.
      const ours = error instanceof Refusal && (error.code === "unavailable" || error.message.startsWith("url: "));
      throw ours ? new ChatRefusal(error.message) : error;
    },
  );
  const blocks = present<Block>([
    essential(plain(words.ready(goal.id))),
    { kind: "link", label: words.link, url: kanban.url },
    kanban.steps.length > 0 && essential(field(words.byHand, kanban.steps.join("\n"))),
  ]);
  return { text: `${words.ready(goal.id)} ${kanban.url}`, card: { language, blocks } };
}

async function reconcile({ context, goal }: GoalCommandRequest): Promise<Reply> {
  const { kanban } = await callAs(context, "kanban.reconcile", { goal: goal.id });
  return { text: present([baseWords(context.language).reply.reconciling(goal.id), kanban.error]).join(" ") };
}

async function remove({ context, goal }: GoalCommandRequest): Promise<Reply> {
  await callAs(context, "kanban.remove", { goal: goal.id });
  return { text: baseWords(context.language).reply.removed(goal.id) };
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
  run(request) {
    const [word, rest] = firstWord(request.rest);
    const verb = VERBS.get(word);
    // What follows "remove" may be a goal's id in the wrong place, and must not fall to the chat's own goal.
    if (verb && verb !== create && rest)
      throw new ChatRefusal(wordsOf(request.context).command.usage(`kanban [goal] ${word}`));
    return verb ? verb({ ...request, rest }) : create(request);
  },
};
