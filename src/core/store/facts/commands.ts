/** The facts that each command needs, by name. */

import { type NewTodo, type TodoPatch, todosNamedBy } from "../../kernel/add-todos.ts";
import { type Ask, fingerprintsOf } from "../../kernel/ask.ts";
import type { Loaded } from "../../kernel/draft.ts";
import type { Report } from "../../kernel/finish.ts";
import { type GoalPatch, PLAN_KEY } from "../../kernel/goal.ts";
import { REPLY_FENCE } from "../../kernel/lease.ts";
import { type PermissionRequest, permissionFingerprint } from "../../kernel/permission.ts";
import { approvals, standingApprovals } from "./approvals.ts";
import { attachments } from "./attachments.ts";
import {
  gates,
  gatesLike,
  gatesWithDeadlines,
  lapsedAnswers,
  latestGateLike,
  openGates,
  ownGateCount,
  unusedGrants,
} from "./gates.ts";
import { agentsWithTokens, existing, member, personMembers, usageWithin } from "./goal.ts";
import { andThen, type Load, together } from "./load.ts";
import { firstReadyTodo, idleFacts, nextTodo, nextTodoWithHistory } from "./next-todo.ts";
import { evidenceFacts, refs, subjects } from "./refs.ts";
import {
  cycleThrough,
  heldScopes,
  heldTodos,
  latestTurn,
  openReplyTurns,
  ownTodoCount,
  reviewable,
  todoOfTurn,
  todos,
  todosWithKeys,
  turnOfTodo,
  turns,
  unawaited,
} from "./todos.ts";

function absent(wanted: readonly (string | null | undefined)[], loaded: readonly { id: string }[] = []): string[] {
  const have = new Set(loaded.map(({ id }) => id));
  return [...new Set(wanted)].filter((id) => id != null).filter((id) => !have.has(id));
}

/** The todos that the loaded gates and open turns are about. */
function withTodos(load: Load): Load {
  return andThen(load, (loaded) => {
    const open = loaded.turns?.filter((turn) => turn.ended_at === null) ?? [];
    return todos(
      absent(
        [...(loaded.gates ?? []), ...open].map(({ todo }) => todo),
        loaded.todos,
      ),
    );
  });
}

function aroundTodos(loaded: Loaded): Load {
  const all = loaded.todos ?? [];
  const refNames = [
    ...all.flatMap((todo) => [...todo.proof, ...todo.review_basis].map(({ ref }) => ref)),
    ...(loaded.gates ?? []).map(({ subject }) => subject?.ref),
  ];
  return together(
    turns(
      absent(
        all.map(({ turn }) => turn),
        loaded.turns,
      ),
    ),
    gates(
      absent(
        all.flatMap((todo) => [...todo.gates, todo.review_gate, todo.change?.gate]),
        loaded.gates,
      ),
    ),
    refs(absent(refNames, loaded.refs)),
    todos(
      absent(
        all.flatMap((todo) => [...todo.not_by, todo.beats?.todo]),
        all,
      ),
    ),
    reviewable(all.filter(({ review, stage }) => review === "agent" || stage === "review").map(({ id }) => id)),
  );
}

/** All that a rule may need in order to change the loaded todos: their turns, open gates, refs, rivals and reviewers. */
export function withRelated(load: Load): Load {
  return andThen(withTodos(load), aroundTodos);
}

/** What it takes to cancel the loaded todos or take them back, since that ends their grants and approvals. */
export function withGrants(load: Load): Load {
  return andThen(withTodos(load), (loaded) =>
    together(
      aroundTodos(loaded),
      unusedGrants(loaded.todos?.map(({ id }) => id) ?? []),
      loaded.todos?.some((todo) => todo.has_approvals) && standingApprovals,
    ),
  );
}

function heldTodo({ turns = [], latest }: Loaded): string | undefined {
  return turns.find(({ id, kind, ended_at }) => id === latest && ended_at === null && kind !== "reply")?.todo;
}

function orWhyIdle(next: Load): Load {
  return andThen(withTodos(together(latestTurn, next)), (loaded) => !loaded.next && !heldTodo(loaded) && idleFacts);
}

export const decisionFacts = orWhyIdle(nextTodo);
export const beginFacts = orWhyIdle(nextTodoWithHistory);

export function todoFacts(todo: string): Load {
  return withRelated(todos([todo]));
}

interface Lease {
  todo: string;
  fence: number;
}

/** For a call that names its turn by a todo and a fence. */
export function leaseFacts({ todo, fence }: Lease): Load {
  return together(todoFacts(todo), fence === REPLY_FENCE && latestTurn);
}

/** The same in one round trip, since a renewal changes nothing but a time. */
export function renewalFacts({ todo, fence }: Lease): Load {
  return together(todos([todo]), turnOfTodo(todo), fence === REPLY_FENCE && latestTurn);
}

export function gateFacts(gate: string): Load {
  return withRelated(gates([gate]));
}

/** A gate, with the standing approval that its answer names. */
export function grantFacts(id: string): Load {
  return andThen(gateFacts(id), (loaded) =>
    approvals(loaded.gates?.flatMap((gate) => (gate.id === id && gate.answer?.approval) || []) ?? []),
  );
}

export function claimFacts(todo: string): Load {
  return together(withRelated(together(todos([todo]), latestTurn, heldScopes)), nextTodo);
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
    withRelated(todos([todo, ...todosNamedBy(patch)])),
    heldScopes,
    cycle,
    patch.key && todosWithKeys([patch.key]),
  );
}

/** A turn and its todo, in one round trip. */
export function turnFacts(turn: string): Load {
  return Object.assign(together(turns([turn]), todoOfTurn(turn)), { isOneTrip: true });
}

/** For a holder's write, to a todo that it names directly or by its turn. */
export function reportFacts(on: { todo: string } | { turn: string }, report: Report): Load {
  const { outcome, evidence, handoff, change } = report;
  const held = "todo" in on ? todos([on.todo]) : turnFacts(on.turn);
  return together(
    withRelated(together(held, evidenceFacts(on, evidence ?? []))),
    attachments([...(evidence ?? []).flatMap((one) => one.attachments ?? []), ...(change?.file ? [change.file] : [])]),
    outcome === "done" && unawaited(on),
    handoff?.todos && addFacts(handoff.todos),
    handoff?.to && agentsWithTokens,
    handoff?.to?.agent && member("agent", handoff.to.agent, true),
  );
}

export function spendFacts(turn: string | null | undefined): Load {
  return withRelated(turn ? turns([turn]) : latestTurn);
}

export function askFacts(ask: Ask): Load {
  const named = together(
    latestTurn,
    ask.todo && todos([ask.todo]),
    ask.subject && subjects([ask.subject]),
    existing("person", ask.approvers ?? []),
    attachments(ask.attachments),
    ask.action && standingApprovals,
    ownGateCount,
  );
  return withTodos(andThen(named, (loaded) => together(...fingerprintsOf(ask, loaded.turns?.[0]).map(gatesLike))));
}

export function permissionFacts(turn: string, request: PermissionRequest): Load {
  return andThen(together(turnFacts(turn), ownGateCount, standingApprovals), ({ todos: [todo] = [] }) => {
    return todo && together(latestGateLike(permissionFingerprint(todo.id, request)), lapsedAnswers(todo.id));
  });
}

export function configureFacts({ owners = [], approvers = [], escalate_to = [], quota, plan }: GoalPatch): Load {
  return together(
    existing("person", [...owners, ...approvers, ...escalate_to]),
    personMembers,
    quota?.window_seconds !== undefined && usageWithin(quota.window_seconds),
    plan && todosWithKeys([PLAN_KEY]),
  );
}

export const closeFacts: Load = withRelated(openGates);

export const overdueFacts: Load = withRelated(together(heldTodos, openReplyTurns, gatesWithDeadlines));

/** An agent asks whether it may go on; a person, whether any agent could. */
export const packetFacts: Load = (scope) =>
  scope.actor.kind === "agent"
    ? decisionFacts(scope)
    : andThen(firstReadyTodo, ({ next }) => !next && idleFacts)(scope);
