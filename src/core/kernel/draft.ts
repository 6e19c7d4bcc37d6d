import type {
  Actor,
  Approval,
  Attachment,
  Charge,
  Gate,
  Goal,
  Limits,
  Member,
  Ref,
  Role,
  Todo,
  Turn,
} from "./model.ts";
import type { Event, EventData, EventType, Note, Records, Sighting, TodoHistory } from "./records.ts";
import { notFound } from "./refusal.ts";

/** Why an agent with no next todo has none. */
export interface Idle {
  /** An open gate that covers a todo, or that this agent asked. */
  gate: string | null;
  held: boolean;
  out_of_reach: boolean;
  /** When the next todo that waits on the clock becomes due. */
  due_at: Date | null;
  /** When the next reservation by a handoff lapses. */
  unreserved_at: Date | null;
}

/** What the store loads for one command, beyond the goal's row. Every list is bounded. */
export interface Loaded {
  todos?: readonly Todo[];
  turns?: readonly Turn[];
  gates?: readonly Gate[];
  approvals?: readonly Approval[];
  refs?: readonly Ref[];
  members?: readonly Member[];
  attachments?: readonly Attachment[];
  /** Oldest first. They change only by the events `note.read` and `note.missed`. */
  notes?: readonly Note[];
  /** Those of the command's revisions that were seen before. */
  sightings?: readonly Sighting[];
  /** Those of the command's pieces of evidence that the todo has already. */
  fingerprints?: readonly string[];
  /** Those of the loaded todos that some other agent could review. */
  reviewable?: readonly string[];
  /** The write scopes under live leases. */
  held?: readonly Pick<Todo, "id" | "paths">[];
  /** The calling agent's next todo, and its latest turn. */
  next?: string;
  latest?: string;
  /** The first todo that it could claim, of those that a person added and that have been passed over for too long. */
  passed_over?: string;
  idle?: Idle;
  /** The past of those two, by id. No rule reads it. */
  histories?: Readonly<Record<string, TodoHistory>>;
  /** The todo that is being finished, if no other waits for it. */
  unawaited?: string;
  /** The todos that a search found, beyond the batch that was loaded. */
  more_todos?: readonly string[];
  /** The goal's agents that have a working token. */
  agents?: readonly { id: string; capabilities: readonly string[] }[];
  /** The edit under decision would make a todo wait for itself. */
  cycle?: boolean;
  /** How many unfinished todos and open gates the calling agent has made. */
  own_todos?: number;
  own_gates?: number;
  /** How many notes it has left within the last hour. */
  own_notes?: number;
  /** Answers to the todo's requests for permission have lapsed if they were asked before this event. */
  lapsed_before?: number;
  /** The goal's latest pause came of a gate's rejection or expiry, and not of `goal.pause`. */
  paused_by_gate?: boolean;
  /** The usage within a window other than the goal's present one. */
  recount?: { used: Charge; from: Date };
}

export interface Facts extends Loaded {
  now: Date;
  actor: Actor;
  role: Role;
  goal: Goal;
  /** The charges that have left the window since the goal's row was written. */
  aged: Charge;
  /** The calling agent's capabilities, and its own quota if it has one. */
  capabilities: readonly string[];
  share: { limits: Limits; used: Charge } | null;
  /** The calling agent's last visit was not noted within a minute. */
  unseen?: boolean;
}

/** The working copy that a rule changes. The facts beneath it stay as they were loaded. */
export interface Draft {
  readonly facts: Facts;
  readonly now: Date;
  readonly actor: Actor;
  readonly newId: (noun: "todo" | "turn" | "gate" | "approval") => string;
  readonly goal: Goal;
  readonly todos: Map<string, Todo>;
  readonly turns: Map<string, Turn>;
  readonly gates: Map<string, Gate>;
  readonly approvals: Map<string, Approval>;
  readonly refs: Map<string, Ref>;
  readonly members: Map<string, Member>;
  readonly records: Records;
  share: Facts["share"];
}

export function todoIn(draft: Draft, id: string): Todo {
  const todo = draft.todos.get(id);
  if (!todo) throw notFound("todo", id);
  return todo;
}

export function gateIn(draft: Draft, id: string): Gate {
  const gate = draft.gates.get(id);
  if (!gate) throw notFound("gate", id);
  return gate;
}

export function approvalIn(draft: Draft, id: string): Approval {
  const approval = draft.approvals.get(id);
  if (!approval) throw notFound("approval", id);
  return approval;
}

export function memberKey(member: Pick<Member, "kind" | "id">): string {
  return `${member.kind}:${member.id}`;
}

/** Appends an event, and returns what a record made with it shares. */
export function appendEvent<Type extends EventType>(
  draft: Draft,
  type: Type,
  about: { todo?: string | null; gate?: string | null; data?: EventData<Type>; by?: Actor } = {},
): { goal: string; seq: number; at: Date } {
  const { todo = null, gate = null, data = {}, by = draft.actor } = about;
  draft.goal.event_seq += 1;
  draft.goal.updated_at = draft.now;
  const stamp = { goal: draft.goal.id, seq: draft.goal.event_seq, at: draft.now };
  draft.records.event.push({ type, actor: by.id, actor_kind: by.kind, todo, gate, data, ...stamp } as Event);
  return stamp;
}
