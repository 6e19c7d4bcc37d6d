import { z } from "zod";
import { todos } from "../store/facts/todos.ts";
import { GoalId, set, TodoId } from "./inputs/basic.ts";
import { ANYONE, operation } from "./operation.ts";
import { pick } from "./outputs/pick.ts";
import { TodoShape } from "./outputs/todo.ts";

const Titled = TodoShape.pick({ id: true, title: true, status: true });

export const todoTitles = operation({
  name: "todo.titles",
  summary: "Look up the titles and statuses of up to 200 todos, such as those that a page of events names.",
  callers: ANYONE,
  role: "viewer",
  input: z.strictObject({ goal: GoalId, todos: set(TodoId, 200).describe("The todos' ids") }),
  output: z.object({ todos: z.array(Titled) }),
  async run({ input, store }) {
    const state = await store.look(input.goal, todos(input.todos));
    return { todos: [...state.todos.values()].map((todo) => pick(todo, Titled)) };
  },
});
