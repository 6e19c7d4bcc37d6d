/**
 * A projection is a row with a wanted and a delivered version. A command raises `wanted` on every projection
 * that follows one of its events' topics. A job then draws the current state, and records what it drew.
 */
import type { Event, Json } from "../kernel/records.ts";
import { json, type Sql } from "./sql.ts";
import type { Statement } from "./write.ts";

export type ProjectionState = Readonly<Record<string, Json>>;

export interface Projection {
  id: string;
  goal: string;
  /** Names the projector that draws it. */
  kind: string;
  /** What it shows, such as a gate's id. */
  subject: string | null;
  platform: string | null;
  channel: string | null;
  topics: string[];
  /** Lower goes first. */
  priority: number;
  wanted: number;
  delivered: number;
  status: "pending" | "delivered" | "failed";
  error: string | null;
  /** Tries since the last success, counted before each one: above 1, an earlier try may have had its effect. */
  attempts: number;
  /** The projector's own memory, such as a message id. */
  state: ProjectionState;
  due_at: Date | null;
  /** A change waits until then. That is how a burst becomes one update, and how backoff holds. */
  not_before: Date | null;
  delivered_at: Date | null;
}

export type Following = Pick<Projection, "id" | "goal" | "kind" | "topics"> &
  Partial<Pick<Projection, "subject" | "platform" | "channel" | "priority" | "state">> & {
    /** When to draw it first. Now, unless given. */
    at?: Date;
  };

export interface Raised {
  id: string;
  kind: string;
  delay_ms: number;
}

/** An event's topics: `*`, its type, its noun, and `gate:<id>`, `todo:<id>` or `ref:<name>` for what it is about. */
export function topicsOf(events: readonly Event[]): string[] {
  const topics = new Set(["*"]);
  for (const { type, gate, todo, data } of events) {
    topics.add(type).add(type.slice(0, type.indexOf(".")));
    if (gate) topics.add(`gate:${gate}`);
    if (todo) topics.add(`todo:${todo}`);
    if (type === "ref.moved") topics.add(`ref:${data.ref}`);
  }
  return [...topics];
}

export function raiseStatement(sql: Sql, goal: string, topics: readonly string[]): Statement {
  return sql`
    update projection set wanted = wanted + 1, due_at = least(due_at, greatest(loopgate_now(), not_before))
    where goal = ${goal} and cardinality(topics) > 0 and topics && ${topics}::text[]
    returning id, kind, (extract(epoch from due_at - loopgate_now()) * 1000)::float8 as delay_ms`;
}

/** On a row that exists this also ends its backoff, as whoever asks again has probably mended something. */
export function followStatement(sql: Sql, following: Following): Statement {
  const {
    id,
    goal,
    kind,
    topics,
    subject = null,
    platform = null,
    channel = null,
    priority = 5,
    state = {},
    at = null,
  } = following;
  return sql`
    insert into projection (id, goal, kind, subject, platform, channel, topics, priority, wanted, delivered, status, attempts, state, due_at)
    values (${id}, ${goal}, ${kind}, ${subject}, ${platform}, ${channel}, ${topics}, ${priority}, 1, 0, 'pending', 0,
      ${json(sql, state)}, coalesce(${at}, loopgate_now()))
    on conflict (id) do update
      set wanted = projection.wanted + 1, topics = excluded.topics, due_at = excluded.due_at, not_before = null
    returning id, kind, (extract(epoch from due_at - loopgate_now()) * 1000)::float8 as delay_ms`;
}

export function dropProjection(sql: Sql, id: string): Statement {
  return sql`delete from projection where id = ${id}`;
}

/** Deletes it unless it was raised, or followed again, while it was being drawn. */
export async function dropDrawnProjection(sql: Sql, { id, wanted }: Projection): Promise<boolean> {
  return (await sql`delete from projection where id = ${id} and wanted = ${wanted}`).count > 0;
}
