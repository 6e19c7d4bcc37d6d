/** What is only ever appended. Each record shares its `seq` with the event that announced it. */
import type { Actor, Metrics } from "./model.ts";

export type EventType =
  | `goal.${"created" | "updated" | "revised" | "paused" | "resumed" | "closed"}`
  | `member.${"set" | "updated" | "removed"}`
  | `todo.${"added" | "edited" | "moved" | "ready" | "done" | "blocked" | "cancelled" | "reopened" | "running"}`
  | `review.${"requested" | "accepted" | "sent_back" | "withdrawn"}`
  | `turn.${"began" | "resumed" | "claimed" | "finished" | "charged"}`
  | `lease.${"renewed" | "expired" | "revoked"}`
  | `gate.${"asked" | "joined" | "voted" | "answered" | "withdrawn" | "expired"}`
  | `grant.${"used" | "revoked"}`
  | `quota.${"low" | "exhausted" | "returned"}`
  | `monitor.${"changed" | "due"}`
  | "todo.waiting"
  | "evidence.added"
  | "handoff.recorded"
  | "ref.moved"
  | "note.added"
  | "packet.posted"
  // Modules outside the kernel announce their own changes in the same history.
  | `${"channel" | "chat" | "kanban" | "lane" | "explore" | "lesson" | "github" | "import"}.${string}`;

export type Json = string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json };

export interface Event {
  goal: string;
  seq: number;
  type: EventType;
  actor: string;
  actor_kind: Actor["kind"];
  at: Date;
  todo: string | null;
  gate: string | null;
  data: Readonly<Record<string, Json>>;
}

interface Appended {
  goal: string;
  seq: number;
  at: Date;
}

/** Who vouches for a piece of evidence. */
export const SOURCES = ["runner", "github", "agent"] as const;
export type Source = (typeof SOURCES)[number];

export interface Evidence extends Appended {
  todo: string;
  turn: string | null;
  agent: string | null;
  kind: string;
  summary: string;
  url: string | null;
  ref: string | null;
  revision: string | null;
  passed: boolean;
  metrics: Metrics | null;
  source: Source;
  /** The epoch of its ref, or of its todo if it has none. 0 if it arrived stale. */
  epoch: number;
  fingerprint: string;
}

export interface Handoff extends Appended {
  todo: string;
  turn: string | null;
  by: string;
  summary: string;
  next: string | null;
  verify: string | null;
  to_agent: string | null;
  to_capability: string | null;
  todos: readonly string[];
}

export interface Note extends Appended {
  todo: string | null;
  by: string;
  by_kind: "person" | "agent";
  text: string;
}

export interface GoalVersion extends Appended {
  revision: number;
  objective: string;
  scope: string | null;
  by: string;
}

export interface Sighting {
  goal: string;
  ref: string;
  revision: string;
}

export interface Records {
  event: Event[];
  evidence: Evidence[];
  handoff: Handoff[];
  note: Note[];
  goal_version: GoalVersion[];
  sighting: Sighting[];
}
