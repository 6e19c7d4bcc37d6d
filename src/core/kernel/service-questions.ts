/** The questions that the service itself words, in the goal's language. */
import type { Question } from "./gate-state.ts";
import type { Goal, Todo } from "./model.ts";
import { visible } from "./visible.ts";

const MAX_QUESTION_LENGTH = 2000;

const WORDS = {
  en: {
    review: (title: string) => `Accept the work on "${title}"?`,
    accept: "Accept",
    revise: "Request changes",
    spinning: (title: string) => `Should work on "${title}" go on?`,
    stalled: (turns: number) => `The last ${turns} turns brought no new evidence, even after a request for a new plan.`,
    long: (turns: number) => `It has taken ${turns} turns and is not done.`,
    goOn: "Go on",
    steer: "Go on, with guidance",
    stop: "Stop",
    permission: (command: string) => `Run this command once? ${command}`,
  },
  zh: {
    review: (title: string) => `是否接受“${title}”的成果？`,
    accept: "接受",
    revise: "要求修改",
    spinning: (title: string) => `“${title}”是否继续？`,
    stalled: (turns: number) => `最近 ${turns} 轮没有新证据，要求重新规划后依然如此。`,
    long: (turns: number) => `已经进行了 ${turns} 轮，仍未完成。`,
    goOn: "继续",
    steer: "给出指引后继续",
    stop: "停止",
    permission: (command: string) => `是否运行一次此命令？${command}`,
  },
} satisfies Record<Goal["language"], unknown>;

export function reviewQuestion(goal: Goal, todo: Todo, context: string | null): Question {
  const words = WORDS[goal.language];
  return {
    kind: "review",
    cause: "review",
    question: words.review(todo.title),
    diff: todo.change?.diff,
    context,
    todo: todo.id,
    blocks: "todo",
    options: [
      { id: "accept", label: words.accept, effect: "approve", description: null },
      { id: "revise", label: words.revise, effect: "revise", description: null },
    ],
  };
}

export function spinningQuestion(goal: Goal, todo: Todo): Question {
  const words = WORDS[goal.language];
  return {
    cause: "spinning",
    question: words.spinning(todo.title),
    context: todo.stalls > goal.repair_after_turns ? words.stalled(todo.stalls) : words.long(todo.turns),
    todo: todo.id,
    blocks: "todo",
    options: [
      { id: "approve", label: words.goOn, effect: "approve", description: null },
      { id: "revise", label: words.steer, effect: "revise", description: null },
      { id: "reject", label: words.stop, effect: "reject", description: null },
    ],
  };
}

/** It holds the command, so that a list, or a client that knows no `command`, still says what is asked. */
export function permissionQuestion(goal: Goal, command: string): string {
  const characters = [...WORDS[goal.language].permission(visible(command))];
  const tooLong = characters.length > MAX_QUESTION_LENGTH;
  return (tooLong ? [...characters.slice(0, MAX_QUESTION_LENGTH - 1), "…"] : characters).join("");
}
