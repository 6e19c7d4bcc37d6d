import { channelsOf } from "../../core/store/reads/deliveries.ts";
import { boardCard, progressBlocks } from "../cards/board.ts";
import { type Card, essential, plain } from "../cards/card.ts";
import { goalsField } from "../cards/home.ts";
import { packetCard } from "../cards/packet.ts";
import { boardFacts, packetFacts, turnFacts } from "../facts.ts";
import { gatesOf, homeOf } from "../home.ts";
import type { Reply } from "../platform.ts";
import { liveGoalsOf } from "../sql/goals.ts";
import { callAs, wordsOf } from "../visit.ts";
import type { AskedOfGoal, ChatCommand } from "./command.ts";

const showing = (card: Card): Reply => ({ text: card.title ?? "", card });

async function status({ visit, goal }: AskedOfGoal): Promise<Reply> {
  const words = wordsOf(visit);
  const [facts, turns, channels] = await Promise.all([
    boardFacts(visit.service, goal),
    turnFacts(visit.service, goal),
    channelsOf(visit.service.database.sql, goal.id),
  ]);
  const broken = channels.filter((channel) => channel.status === "failed");
  const warnings = broken.map(({ channel, error }) =>
    essential(plain(`⚠ ${words.command.undelivered(channel, error ?? "")}`)),
  );
  const card = boardCard(facts, progressBlocks(goal, turns));
  return showing({ ...card, title: `${words.board.now} · ${goal.id}`, blocks: [...warnings, ...card.blocks] });
}

/** `board` and `packet` post only where the goal is bound. Elsewhere, the person who asked is shown a copy. */
export const WATCH_COMMANDS: ChatCommand[] = [
  {
    name: "home",
    aliases: ["inbox", "我的"],
    summary: { en: "everything that waits for you", zh: "所有等你处理的事项" },
    run: async ({ visit }) => showing(await homeOf(visit)),
  },
  {
    name: "goals",
    aliases: ["目标"],
    summary: { en: "your goals", zh: "你的目标" },
    async run({ visit }) {
      const goals = visit.person ? await liveGoalsOf(visit.service.database.sql, visit.person.id) : [];
      return showing({ language: visit.language, blocks: [goalsField(wordsOf(visit), goals)] });
    },
  },
  {
    name: "status",
    aliases: ["状态"],
    goal: "nothing",
    summary: { en: "where the goal stands", zh: "目标的现状" },
    run: status,
  },
  {
    name: "board",
    aliases: ["看板"],
    goal: "nothing",
    summary: { en: "post a board that keeps itself up to date", zh: "发出自动更新的看板" },
    async run(asked) {
      const { visit, from, goal, here } = asked;
      if (!here) return status(asked);
      await callAs(visit, "board.post", { goal: goal.id, channel: from.channel });
      return { text: wordsOf(visit).done.board(goal.id) };
    },
  },
  {
    name: "gates",
    aliases: ["问题"],
    goal: "nothing",
    summary: { en: "the open gates", zh: "待答复的问题" },
    run: async ({ visit, goal }) => ({ ...showing(await gatesOf(visit, goal)), shared: false }),
  },
  {
    name: "packet",
    aliases: ["简报"],
    goal: "nothing",
    summary: { en: "post a review packet", zh: "发出评审简报" },
    async run({ visit, goal, here }) {
      if (!here) return showing(packetCard(goal, await packetFacts(visit.service, goal), "title"));
      await callAs(visit, "packet.post", { goal: goal.id });
      return { text: wordsOf(visit).done.packet(goal.id) };
    },
  },
];
