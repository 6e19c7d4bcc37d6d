import { addTodos, type NewTodo } from "./add-todos.ts";
import { clearReservation, isOwnWork } from "./claim.ts";
import { appendEvent, type Draft } from "./draft.ts";
import { type HeldTurn, turnId } from "./lease.ts";
import type { Todo } from "./model.ts";
import { after } from "./time.ts";

export interface HandedOff {
  summary: string;
  next?: string | null;
  verify?: string | null;
  to?: { agent?: string | null; capability?: string | null } | null;
  todos?: NewTodo[] | null;
}

/** Whether any agent of the goal could take the todo under its reservation. */
function someAgentFits(draft: Draft, todo: Todo, inReview: boolean): boolean {
  const needs = [...todo.capabilities, ...(todo.reserved_capability ? [todo.reserved_capability] : [])];
  return (draft.facts.agents ?? []).some(
    ({ id, capabilities }) =>
      (todo.reserved_agent ?? id) === id &&
      needs.every((capability) => capabilities.includes(capability)) &&
      !isOwnWork(draft, todo, id, inReview),
  );
}

/** A reservation ends early once the last agent that it fitted has left, or has lost its token or a capability. */
export function dropUnfitReservation(draft: Draft, todo: Todo): void {
  const reserved = todo.reserved_until !== null && todo.reserved_until > draft.now;
  if (reserved && !someAgentFits(draft, todo, todo.stage === "review")) clearReservation(todo);
}

/**
 * `to` reserves what comes next: the follow-ups if this todo is finished, else this todo.
 * On the way to a review it names the reviewer, unless there are follow-ups, and never an author.
 * The reservation lapses after the length of one turn, so that an absent agent cannot strand the work.
 */
export function recordHandoff(
  draft: Draft,
  { turn, todo }: HeldTurn,
  handoff: HandedOff,
  bound: "done" | "review" | "open",
): void {
  const [to_agent, to_capability] = [handoff.to?.agent ?? null, handoff.to?.capability ?? null];
  const followUps = addTodos(draft, handoff.todos ?? [], { kind: "turn", id: turnId(turn), todo: todo.id });
  const added = followUps.filter(({ created }) => created).map((entry) => entry.todo);

  if (to_agent || to_capability) {
    const namesReviewer = bound === "review" && added.length === 0;
    for (const target of bound === "open" || namesReviewer ? [todo] : added) {
      const reservation = { reserved_agent: to_agent, reserved_capability: to_capability };
      if (!someAgentFits(draft, { ...target, ...reservation }, namesReviewer)) continue;
      Object.assign(target, reservation, { reserved_until: after(draft.now, draft.goal.max_turn_seconds) });
    }
  }
  draft.records.handoff.push({
    ...appendEvent(draft, "handoff.recorded", { todo: todo.id, data: { turn: turnId(turn), to_agent, to_capability } }),
    todo: todo.id,
    turn: turn.id,
    by: turn.agent,
    summary: handoff.summary,
    next: handoff.next ?? null,
    verify: handoff.verify ?? null,
    to_agent,
    to_capability,
    todos: followUps.map((entry) => entry.todo.id),
  });
}
