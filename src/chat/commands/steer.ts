import { addTodo, quotaReply, setQuota, setStatus } from "../steer.ts";
import { callAs, Objection, wordsOf } from "../visit.ts";
import { readAmount } from "./amount.ts";
import type { ChatCommand } from "./command.ts";

export const STEER_COMMANDS: ChatCommand[] = [
  {
    name: "add",
    aliases: ["添加"],
    takes: "<title>",
    goal: "text",
    summary: { en: "add a todo", zh: "添加待办" },
    run: ({ visit, goal, rest }) => addTodo(visit, goal, rest),
  },
  {
    name: "note",
    aliases: ["备注"],
    takes: "<text>",
    goal: "text",
    summary: { en: "leave guidance for the agents", zh: "给智能体留下指引" },
    async run({ visit, goal, rest }) {
      await callAs(visit, "note.add", { goal: goal.id, text: rest });
      return { text: wordsOf(visit).done.noted(goal.id) };
    },
  },
  {
    name: "pause",
    aliases: ["暂停"],
    goal: "nothing",
    summary: { en: "stop new turns", zh: "暂停新的轮次" },
    run: ({ visit, goal }) => setStatus(visit, goal, "pause"),
  },
  {
    name: "resume",
    aliases: ["恢复"],
    goal: "nothing",
    summary: { en: "let work go on", zh: "恢复工作" },
    run: ({ visit, goal }) => setStatus(visit, goal, "resume"),
  },
  {
    name: "quota",
    aliases: ["配额"],
    takes: "[200 slots | $25 | 2m tokens]",
    goal: "words",
    summary: { en: "show the quota, or set a limit", zh: "查看配额，或设置上限" },
    async run({ visit, goal, rest }) {
      if (!rest) return quotaReply(visit, goal);
      const amount = readAmount(rest);
      if (!amount) throw new Objection(wordsOf(visit).command.badQuota);
      return setQuota(visit, goal, amount.limit, amount.value);
    },
  },
];
