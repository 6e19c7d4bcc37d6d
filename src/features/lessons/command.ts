import { bullets, essential, plain, small } from "../../chat/cards/card.ts";
import { type CommandRequest, cardReply, type Verb, whichGoal, withVerbs } from "../../chat/commands/command.ts";
import { firstWord } from "../../chat/commands/parse.ts";
import { callAs } from "../../chat/context.ts";
import { oneLine } from "../../shared/text.ts";

const SHOWN = 15;

const en = {
  lessons: (goal: string) => `Lessons in ${goal}`,
  noLessons: "There are no lessons.",
  memory: (agents: readonly string[]): string =>
    agents.length > 0 ? `Lessons are on for ${agents.join(", ")}.` : "Lessons are off.",
  lessonStatuses: { proposed: "proposed", accepted: "accepted", retired: "retired" },
};

const zh: typeof en = {
  lessons: (goal) => `${goal} 的经验`,
  noLessons: "还没有经验。",
  memory: (agents) => (agents.length > 0 ? `经验记忆已对 ${agents.join("、")} 开启。` : "经验记忆未开启。"),
  lessonStatuses: { proposed: "待确认", accepted: "已采纳", retired: "已停用" },
};

const WORDS = { en, zh };

async function list(request: CommandRequest) {
  const { context, goal, here } = await whichGoal(request, "lesson list", "nothing");
  const { agents, lessons } = await callAs(context, "lesson.list", { goal: goal.id, limit: SHOWN });
  const words = WORDS[context.language];
  const lines = lessons.map(({ id, status, text }) => `${oneLine(text, 300)} (${words.lessonStatuses[status]}, ${id})`);
  const blocks = [essential(plain(bullets(lines) || words.noLessons)), small(words.memory(agents))];
  return { ...cardReply(context, words.lessons(goal.id), blocks), shared: here };
}

function change(verb: "accept" | "edit" | "retire", takes: string): Verb {
  return {
    takes,
    async run(request) {
      const { context, goal, rest, here } = await whichGoal(request, `lesson ${verb}`, "words");
      const [id, text] = firstWord(rest);
      const { lesson } = await callAs(context, `lesson.${verb}`, {
        goal: goal.id,
        lesson: id,
        ...(verb === "edit" && { text }),
      });
      return {
        text: `${oneLine(lesson.text, 300)} (${WORDS[context.language].lessonStatuses[lesson.status]})`,
        shared: here,
      };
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
