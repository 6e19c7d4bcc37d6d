import { Refusal } from "../../core/kernel/refusal.ts";
import { ensurePerson } from "../accounts.ts";
import { connectAgent } from "../actions.ts";
import { present } from "../cards/card.ts";
import { ChatRefusal, callAs, wordsOf } from "../context.ts";
import { failedAs } from "../failure.ts";
import { chatOf } from "../platforms.ts";
import type { ChatCommand, CommandRequest } from "./command.ts";
import { idSuffix, languageOf, slug } from "./parse.ts";

async function requireCreator({ context, from }: CommandRequest): Promise<void> {
  const { settings } = context.service;
  const allowed = { anyone: true, people: context.person !== undefined, nobody: false }[settings.chatCreators];
  if (!allowed) throw new ChatRefusal(wordsOf(context).command.creatorsLimited);
  if (context.person) return;
  const name =
    from.name ??
    (await chatOf(context.service)
      .platforms[from.platform]?.nameOf?.(from.user, from.channel)
      .catch(() => undefined));
  context.person = await ensurePerson(context.service, from.platform, { user: from.user, name });
}

/** Tries the same ids in the same order each time, so that a second delivery finds the goal that the first made. */
async function createGoal({ context, rest: objective }: CommandRequest) {
  const base = slug(objective, "goal");
  const create = async (id: string) =>
    (await callAs(context, "goal.create", { id, objective, language: context.language, plan: true })).goal;
  for (const id of [base, `${base}-2`, `${base}-3`]) {
    try {
      return await create(id);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "already_exists")) throw error;
    }
  }
  return create(`${base}-${idSuffix(context.key, 8)}`);
}

/** A platform may deliver a command from any channel, even one that the app cannot post in. */
async function bindHere({ context, from }: CommandRequest, goal: string): Promise<string> {
  const { platform, channel } = from;
  await callAs(context, "channel.bind", { goal, platform, channel });
  const fix = await chatOf(context.service)
    .platforms[platform]?.probe(channel)
    .catch((error: unknown) => failedAs(error, "channel") && error.fix);
  return present([wordsOf(context).done.bound(goal), fix || undefined]).join(" ");
}

export const START_COMMANDS: ChatCommand[] = [
  {
    name: "new",
    aliases: ["新建"],
    takes: "<objective>",
    summary: { en: "start a goal here, and own it", zh: "在这里创建目标，并成为负责人" },
    async run(request) {
      const { context, from, rest } = request;
      await requireCreator(request);
      context.language = languageOf(rest);
      const goal = await createGoal(request);
      const bound = from.direct ? [] : [await bindHere(request, goal.id)];
      return connectAgent(context, goal, wordsOf(context).connect.created(goal.id), ...bound);
    },
  },
  {
    name: "connect",
    goal: "nothing",
    summary: { en: "get the line that connects another agent", zh: "获取连接另一个智能体的命令" },
    run: async ({ context, goal }) => ({ ...(await connectAgent(context, goal)), shared: false }),
  },
  {
    name: "bind",
    aliases: ["绑定"],
    takes: "[goal]",
    goal: "nothing",
    summary: { en: "post a goal's cards in this channel", zh: "把目标的卡片发到此会话" },
    async run(request) {
      if (request.from.direct) throw new ChatRefusal(wordsOf(request.context).command.notHere);
      return { text: await bindHere(request, request.goal.id), shared: true };
    },
  },
  {
    name: "unbind",
    aliases: ["解绑"],
    goal: "nothing",
    summary: { en: "stop posting them here", zh: "不再发到此会话" },
    async run({ context, from: { platform, channel }, goal, here }) {
      if (!here) throw new ChatRefusal(wordsOf(context).command.notBound(goal.id));
      await callAs(context, "channel.unbind", { goal: goal.id, platform, channel });
      return { text: wordsOf(context).done.unbound(goal.id) };
    },
  },
];
