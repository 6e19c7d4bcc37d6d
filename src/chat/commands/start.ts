import { Refusal } from "../../core/kernel/refusal.ts";
import { present } from "../cards/card.ts";
import { chatOf } from "../chat.ts";
import { connectAgent } from "../connect.ts";
import { failedAs } from "../failure.ts";
import { ensurePerson } from "../identity.ts";
import { callAs, Objection, wordsOf } from "../visit.ts";
import type { Asked, ChatCommand } from "./command.ts";
import { languageOf, slug } from "./parse.ts";

async function admit({ visit, from }: Asked): Promise<void> {
  const { settings, database } = visit.service;
  const allowed = { anyone: true, people: visit.person !== undefined, nobody: false }[settings.chatCreators];
  if (!allowed) throw new Objection(wordsOf(visit).command.creatorsLimited);
  if (visit.person) return;
  const name =
    from.name ??
    (await chatOf(visit.service)
      .platforms[from.platform]?.nameOf?.(from.user, from.channel)
      .catch(() => undefined));
  visit.person = await ensurePerson(database.sql, from.platform, { user: from.user, name });
}

/** Tries the same ids in the same order each time, so that a second delivery finds the goal that the first made. */
async function createGoal({ visit, rest: objective }: Asked) {
  const base = slug(objective, "goal");
  const unique = visit.key
    .toLowerCase()
    .replace(/[^a-z0-9]/g, "")
    .slice(0, 8);
  const create = async (id: string) =>
    (await callAs(visit, "goal.create", { id, objective, language: visit.language, plan: true })).goal;
  for (const id of [base, `${base}-2`, `${base}-3`]) {
    try {
      return await create(id);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "already_exists")) throw error;
    }
  }
  return create(`${base}-${unique}`);
}

/** Slack runs a command in any channel, even one that the app cannot post in. */
async function bindHere({ visit, from }: Asked, goal: string): Promise<string> {
  const { platform, channel } = from;
  await callAs(visit, "channel.bind", { goal, platform, channel });
  const fix = await chatOf(visit.service)
    .platforms[platform]?.probe(channel)
    .catch((error: unknown) => failedAs(error, "channel") && error.fix);
  return present([wordsOf(visit).done.bound(goal), fix || undefined]).join(" ");
}

export const START_COMMANDS: ChatCommand[] = [
  {
    name: "new",
    aliases: ["新建"],
    takes: "<objective>",
    summary: { en: "start a goal here, and own it", zh: "在这里创建目标，并成为负责人" },
    async run(asked) {
      const { visit, from, rest } = asked;
      await admit(asked);
      visit.language = languageOf(rest);
      const goal = await createGoal(asked);
      const bound = from.direct ? [] : [await bindHere(asked, goal.id)];
      return connectAgent(visit, goal, wordsOf(visit).connect.created(goal.id), ...bound);
    },
  },
  {
    name: "connect",
    goal: "nothing",
    summary: { en: "get the line that connects another agent", zh: "获取连接另一个智能体的命令" },
    run: async ({ visit, goal }) => ({ ...(await connectAgent(visit, goal)), shared: false }),
  },
  {
    name: "bind",
    aliases: ["绑定"],
    takes: "[goal]",
    goal: "nothing",
    summary: { en: "post a goal's cards in this channel", zh: "把目标的卡片发到此会话" },
    async run(asked) {
      if (asked.from.direct) throw new Objection(wordsOf(asked.visit).command.notHere);
      return { text: await bindHere(asked, asked.goal.id), shared: true };
    },
  },
  {
    name: "unbind",
    aliases: ["解绑"],
    goal: "nothing",
    summary: { en: "stop posting them here", zh: "不再发到此会话" },
    async run({ visit, from: { platform, channel }, goal, here }) {
      if (!here) throw new Objection(wordsOf(visit).command.notBound(goal.id));
      await callAs(visit, "channel.unbind", { goal: goal.id, platform, channel });
      return { text: wordsOf(visit).done.unbound(goal.id) };
    },
  },
];
