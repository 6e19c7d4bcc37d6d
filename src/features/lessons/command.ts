import { bullets, essential, plain, small } from "../../chat/cards/card.ts";
import type { Asked } from "../../chat/commands/command.ts";
import { firstWord } from "../../chat/commands/parse.ts";
import { cardReply, type Verb, withVerbs } from "../../chat/commands/verbs.ts";
import { whichGoal } from "../../chat/commands/which-goal.ts";
import { callAs } from "../../chat/visit.ts";
import { oneLine } from "../../shared/text.ts";
import { laneWords } from "../lanes/chat/words.ts";

const SHOWN = 15;

async function list(asked: Asked) {
  const { visit, goal, here } = await whichGoal(asked, "lesson list", "nothing");
  const { agents, lessons } = await callAs(visit, "lesson.list", { goal: goal.id, limit: SHOWN });
  const words = laneWords(visit);
  const lines = lessons.map(({ id, status, text }) => `${oneLine(text, 300)} (${words.lessonStatuses[status]}, ${id})`);
  const blocks = [essential(plain(bullets(lines) || words.noLessons)), small(words.memory(agents))];
  return { ...cardReply(visit, words.lessons(goal.id), blocks), shared: here };
}

function change(verb: "accept" | "edit" | "retire", takes: string): Verb {
  return {
    takes,
    async run(asked) {
      const { visit, goal, rest, here } = await whichGoal(asked, `lesson ${verb}`, "words");
      const [id, text] = firstWord(rest);
      const { lesson } = await callAs(visit, `lesson.${verb}`, {
        goal: goal.id,
        lesson: id,
        ...(verb === "edit" && { text }),
      });
      return { text: `${oneLine(lesson.text, 300)} (${laneWords(visit).lessonStatuses[lesson.status]})`, shared: here };
    },
  };
}

export const lessonCommand = withVerbs(
  "lesson",
  { en: "review what agents learn from your feedback", zh: "管理智能体从反馈中得到的经验" },
  {
    list: { run: list },
    accept: change("accept", "<lesson>"),
    edit: change("edit", "<lesson> <text>"),
    retire: change("retire", "<lesson>"),
  },
);
