/** The kernel's own reactions: changes that reach todos which the command did not name. */
import { todoIn } from "../kernel/draft.ts";
import { followDependency, followRef } from "../kernel/knock-on.ts";
import { ensureReviewer } from "../kernel/review.ts";
import { withSurroundings } from "./facts/surroundings.ts";
import { dependentsOf, todosAwaitingAgentReview, todosWatching } from "./facts/todos.ts";
import type { Reaction } from "./transaction.ts";

export const knockOn: readonly Reaction[] = [
  {
    on: ["todo.done", "todo.cancelled", "todo.reopened"],
    run(tx, event, state) {
      const dependency = todoIn(state, event.todo ?? "");
      return tx.decideAs(state.actor, event.goal, dependentsOf(dependency.id), (draft) => {
        for (const dependent of draft.todos.values()) followDependency(draft, dependent, dependency);
      });
    },
  },
  {
    on: ["ref.moved"],
    when: (_event, state) => state.goal.watchers > 0,
    run(tx, { goal, data }, state) {
      const ref = data.ref as string;
      return tx.decideAs(state.actor, goal, withSurroundings(todosWatching(ref)), (draft) => {
        for (const todo of draft.todos.values()) if (todo.watched_refs.includes(ref)) followRef(draft, todo);
      });
    },
  },
  {
    on: [
      "member.removed",
      "member.updated",
      "turn.finished",
      "lease.expired",
      "lease.revoked",
      "gate.answered",
      "gate.withdrawn",
    ],
    // A reviewer may have gone while the todo was held or gated, so look again whenever one is free for review.
    when: ({ type, todo }, state) =>
      type.startsWith("member.") ? state.goal.counts.review > 0 : state.todos.get(todo ?? "")?.status === "review",
    run: (tx, { goal }, state) =>
      tx.decideAs(state.actor, goal, withSurroundings(todosAwaitingAgentReview), (draft) => {
        for (const todo of draft.todos.values()) ensureReviewer(draft, todo);
      }),
  },
];
