/** The frontier as todos, and what becomes of a node when its todo ends. */
import { addTodos } from "../../core/kernel/add-todos.ts";
import { appendEvent, todoIn } from "../../core/kernel/draft.ts";
import { cancelTodo } from "../../core/kernel/edit-todo.ts";
import type { Origin, Todo } from "../../core/kernel/model.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import { oneLine } from "../../shared/text.ts";
import { closedBy, frontier, type Outline } from "./graph.ts";
import { change, type Sheet } from "./rules.ts";

const TASKS = {
  question: ({ id }: Outline) =>
    `Look into the question ${id}; explore.get has its details and what is known. With explore.add and parent "${id}", add the hypotheses that could answer it, each one testable. If the findings answer it already, set it to resolved with explore.update, and give the answer as the reason. Then call explore.plan.`,
  hypothesis: ({ id }: Outline) =>
    `Test the hypothesis ${id}; explore.get has its details. Choose the cheapest test that could prove it false, and run it. Record what you saw with explore.add: a finding, with evidence, that supports or refutes "${id}". If it cannot be tested, set it to blocked with explore.update. Then call explore.plan.`,
};

export function nodeIdOf(origin: Origin | undefined): string | undefined {
  return origin?.kind === "service" && origin.id.startsWith("node_") ? origin.id : undefined;
}

export function planFrontier(sheet: Sheet, limit: number): Todo[] {
  return frontier(sheet.graph)
    .slice(0, limit)
    .flatMap((node) => {
      const description = TASKS[node.kind === "question" ? "question" : "hypothesis"](node);
      const origin = { kind: "service", id: node.id, todo: null } as const;
      return addTodos(sheet.draft, [{ title: oneLine(`Explore: ${node.title}`, 500), description }], origin).map(
        ({ todo }) => {
          // It is the graph's, so the agent that asked for the plan may not edit or cancel it.
          todo.added_by = null;
          change(sheet, node, { status: "exploring", todo: todo.id });
          return todo;
        },
      );
    });
}

/** Work on a closed branch is cancelled, unless an agent or a person is busy with it. */
export function prune(sheet: Sheet): void {
  for (const id of closedBy(sheet.graph).keys()) {
    const node = sheet.graph.get(id);
    const todo = node?.todo ? todoIn(sheet.draft, node.todo) : undefined;
    if (!node || todo?.status !== "todo") continue;
    cancelTodo(sheet.draft, todo);
    change(sheet, node, { todo: null, status: node.status === "exploring" ? "open" : node.status });
  }
}

/** A todo that is done with nothing recorded would only be planned again. */
export function requireRecorded({ graph }: Sheet, node: Outline): void {
  const unsettled = (child: Outline) => child.parent === node.id && ["open", "exploring"].includes(child.status);
  if (node.status !== "exploring" || closedBy(graph).has(node.id) || [...graph.values()].some(unsettled)) return;
  const advice = "Add a finding or a hypothesis with explore.add, or settle it with explore.update.";
  throw new Refusal("evidence_required", `Nothing has been recorded for ${node.id}. ${advice}`);
}

export function todoEnded(sheet: Sheet, node: Outline, cancelled: boolean): void {
  const next = cancelled
    ? ({ status: "blocked", reason: "Its todo was cancelled." } as const)
    : ({ status: "open" } as const);
  change(sheet, node, { todo: null, ...(node.status === "exploring" && next) });
  appendEvent(sheet.draft, "explore.updated", { data: { node: node.id, status: node.status } });
}
