/** The facts that each command needs, by name. */
import { type NewTodo, type TodoPatch, todosNamedBy } from "../../kernel/add-todos.ts";
import { type Ask, fingerprintsOf } from "../../kernel/ask.ts";
import type { Loaded } from "../../kernel/draft.ts";
import type { Report } from "../../kernel/finish.ts";
import { type GoalPatch, PLAN_KEY } from "../../kernel/goal.ts";
import { type PermissionRequest, permissionFingerprint } from "../../kernel/permission.ts";
import {
  gates,
  gatesLike,
  gatesWithDeadlines,
  lapsedAnswers,
  latestGateLike,
  openGates,
  ownGateCount,
} from "./gates.ts";
import { usageWithin } from "./goal.ts";
import { andThen, type Load, together } from "./load.ts";
import { existing, member, ownNoteCount, personMembers } from "./members.ts";
import { firstReadyTodo, idleFacts, nextTodo } from "./next-todo.ts";
import { evidenceFacts, subjects } from "./refs.ts";
import { withSurroundings, withTodos } from "./related.ts";
import { cycleThrough, heldScopes, heldTodos, ownTodoCount, todos, todosWithKeys } from "./todos.ts";
import { latestTurn, todoOfTurn, turns } from "./turns.ts";

function heldTodo({ turns = [], latest }: Loaded): string | undefined {
  return turns.find(({ id, ended_at }) => id === latest && ended_at === null)?.todo;
}

export const decisionFacts: Load = andThen(
  withTodos(together(latestTurn, nextTodo)),
  (loaded) => !loaded.next && !heldTodo(loaded) && idleFacts,
);

export function todoFacts(todo: string): Load {
  return withSurroundings(todos([todo]));
}

export function gateFacts(gate: string): Load {
  return withSurroundings(gates([gate]));
}

export function claimFacts(todo: string): Load {
  return withSurroundings(together(todos([todo]), latestTurn, heldScopes));
}

export function addFacts(entries: readonly NewTodo[]): Load {
  const keys = new Set<string>();
  const named = new Set<string>();
  for (const entry of entries) {
    for (const name of todosNamedBy(entry)) if (!keys.has(name)) named.add(name);
    if (entry.key) keys.add(entry.key);
  }
  return together(
    todos([...named]),
    todosWithKeys([...keys]),
    ownTodoCount(entries.length),
    entries.length > 0 && latestTurn,
  );
}

export function editFacts(todo: string, patch: TodoPatch & { key?: string | null }): Load {
  const cycle = patch.depends_on && cycleThrough(todo, patch.depends_on);
  return together(
    withSurroundings(todos([todo, ...todosNamedBy(patch)])),
    heldScopes,
    cycle,
    patch.key && todosWithKeys([patch.key]),
  );
}

/** A turn and its todo, in one round trip. */
export function turnFacts(turn: string): Load {
  return together(turns([turn]), todoOfTurn(turn));
}

/** For a holder's write, to a todo that it names directly or by its turn. */
export function reportFacts(on: { todo: string } | { turn: string }, { evidence, handoff }: Report): Load {
  const held = "todo" in on ? todos([on.todo]) : turnFacts(on.turn);
  return together(
    withSurroundings(together(held, evidenceFacts(on, evidence ?? []))),
    handoff?.todos && addFacts(handoff.todos),
    handoff?.to?.agent && member("agent", handoff.to.agent, true),
  );
}

export function spendFacts(turn: string | null | undefined): Load {
  return withSurroundings(turn ? turns([turn]) : latestTurn);
}

export function askFacts(ask: Ask): Load {
  const named = together(
    latestTurn,
    ask.todo && todos([ask.todo]),
    ask.subject && subjects([ask.subject]),
    existing("person", ask.approvers ?? []),
    ownGateCount,
  );
  return withTodos(andThen(named, (loaded) => together(...fingerprintsOf(ask, loaded.turns?.[0]).map(gatesLike))));
}

export function permissionFacts(turn: string, request: PermissionRequest): Load {
  return andThen(together(turnFacts(turn), ownGateCount), ({ todos: [todo] = [] }) => {
    return todo && together(latestGateLike(permissionFingerprint(todo.id, request)), lapsedAnswers(todo.id));
  });
}

export function noteFacts(todo: string | null | undefined): Load {
  return together(todo && todos([todo]), ownNoteCount);
}

export function configureFacts({ owners = [], approvers = [], escalate_to = [], quota, plan }: GoalPatch): Load {
  return together(
    existing("person", [...owners, ...approvers, ...escalate_to]),
    personMembers,
    quota?.window_seconds !== undefined && usageWithin(quota.window_seconds),
    plan && todosWithKeys([PLAN_KEY]),
  );
}

export const closeFacts: Load = withSurroundings(openGates);

export const overdueFacts: Load = withSurroundings(together(heldTodos, gatesWithDeadlines));

/** An agent asks whether it may go on; a person, whether any agent could. */
export const packetFacts: Load = (scope) =>
  scope.actor.kind === "agent"
    ? decisionFacts(scope)
    : andThen(firstReadyTodo, ({ next }) => !next && idleFacts)(scope);
