import type postgres from "postgres";
import { apply, type Rule } from "../kernel/apply.ts";
import type { Draft, Facts } from "../kernel/draft.ts";
import { type Actor, SERVICE } from "../kernel/model.ts";
import { catchUp } from "../kernel/overdue.ts";
import type { Event, EventType } from "../kernel/records.ts";
import { type Access, loadFacts } from "./access.ts";
import { batching } from "./batching.ts";
import type { Database } from "./database/open.ts";
import { markSeen } from "./directory.ts";
import { overdueFacts } from "./facts/commands.ts";
import { lockGoal } from "./facts/goal.ts";
import type { Load } from "./facts/load.ts";
import { type Following, followStatement, type Raised, raiseStatement, topicsOf } from "./projections.ts";
import { newId, type Statement, statementsFor } from "./write.ts";

/** Any change; any but a lease's renewal; one that could let an agent run; a pause or a close; a member's token that stopped working; the end of one gate; news of one agent's turn. */
export type Topic = "*" | "news" | "work" | "halt" | "tokens" | `gate:${string}` | `agent:${string}`;

export interface Hint {
  goal: string;
  topic: Topic;
}

export interface Decided<Result> {
  result: Result;
  /** The goal, and all that was loaded, as the rule left it. */
  state: Draft;
}

/** One database transaction. Inside it, use `tx.sql` and never the pool or Prisma. */
export interface Tx {
  readonly sql: postgres.ReservedSql;
  /** Load, decide, write, as the caller. The goal stays locked until the transaction ends. */
  decide<Result>(goal: string, load: Load, rule: Rule<Result>): Promise<Decided<Result>>;
  /** The same on the service's own authority, with `actor` named in the history. */
  decideAs<Result>(actor: Actor, goal: string, load: Load, rule: Rule<Result>): Promise<Decided<Result>>;
  /** Sends a statement without waiting for it, and marks the call as one that changed state. A failure fails the commit. */
  write(statement: Statement): void;
  /** Starts a projection, or raises it and takes the new topics if it exists. Locks its goal. */
  follow(projection: Following): void;
  /** After the commit, wakes those who wait on something that has changed without an event. */
  hint(hint: Hint): void;
}

/** Runs in the transaction of the event that it follows, so the two are stored together or not at all. */
export interface Reaction<Type extends EventType = EventType> {
  on: readonly Type[];
  /** Spares the hot path a query when there can be nothing to do. */
  when?(event: Event<Type>, state: Draft): boolean;
  run(tx: Tx, event: Event<Type>, state: Draft): Promise<unknown>;
}

/** Declares a reaction whose handlers know the `data` of the events that it is on. */
export function reaction<Type extends EventType>(declared: Reaction<Type>): Reaction {
  return declared as unknown as Reaction;
}

/** What a transaction did, for the hints that follow its commit. */
export interface Effects {
  changed: boolean;
  events: Event[];
  raised: Raised[];
  hints: Hint[];
}

export function begin(sql: postgres.ReservedSql, database: Database, mode = ""): Promise<unknown> {
  const statements = [`begin ${mode}`, database.transactionSettings];
  return Promise.all(statements.map((text) => sql.unsafe(text, [], { prepare: true, simple: false }).execute()));
}

export function openTransaction(
  connection: postgres.ReservedSql,
  access: Access,
  { database, reactions }: { database: Database; reactions: readonly Reaction[] },
) {
  const sql = batching(connection);
  const effects: Effects = { changed: false, events: [], raised: [], hints: [] };
  const sent: Promise<unknown>[] = [];
  const locked = new Set<string>();
  let admitted = false;
  let unseen = false;

  /** Statements run in the order sent, so nobody need wait for one until its result or the commit matters. */
  function send(statement: Promise<unknown>): void {
    sent.push(statement.catch(() => {}));
  }

  function lock(goal: string): void {
    if (!locked.has(goal)) send(lockGoal({ sql, goal, actor: access.actor }).execute());
    locked.add(goal);
  }

  async function run<Result>(facts: Facts, rule: Rule<Result>): Promise<Decided<Result>> {
    const { result, state, changes } = apply(facts, newId, rule);
    const events = changes.records.event;
    for (const statement of statementsFor(sql, facts.goal.id, changes)) send(statement.execute());
    if (events.length > 0) send(raiseStatement(sql, facts.goal.id, topicsOf(events)).then(keep));
    for (const event of events) effects.events.push(event);
    for (const event of events) {
      for (const one of reactions) {
        if (one.on.includes(event.type) && (one.when?.(event, state) ?? true)) await one.run(tx, event, state);
      }
    }
    return { result, state };
  }

  function keep(rows: readonly postgres.Row[]): void {
    for (const row of rows) effects.raised.push(row as Raised);
  }

  async function decide<Result>(as: Access | "inside", actor: Actor, goal: string, load: Load, rule: Rule<Result>) {
    lock(goal);
    for (;;) {
      const facts = await loadFacts({ sql, goal, actor }, load, as, { admitted });
      if (facts) {
        admitted ||= as !== "inside";
        unseen ||= facts.unseen === true;
        const decided = await run(facts, rule);
        effects.changed ||= decided.state.records.event.length > 0;
        return decided;
      }
      // What the clock decided is not the caller's doing, so it does not use up an idempotency key.
      const { changed } = effects;
      const overdue = await loadFacts({ sql, goal, actor: SERVICE }, overdueFacts, "inside", { evenIfOverdue: true });
      if (overdue) await run(overdue, catchUp);
      effects.changed = changed;
    }
  }

  const tx: Tx = {
    sql,
    decide: (goal, load, rule) => decide(access, access.actor, goal, load, rule),
    decideAs: (actor, goal, load, rule) => decide("inside", actor, goal, load, rule),
    write(statement) {
      effects.changed = true;
      send(statement.execute());
    },
    follow(projection) {
      lock(projection.goal);
      send(followStatement(sql, projection).execute().then(keep));
    },
    hint: (hint) => void effects.hints.push(hint),
  };

  async function commit(): Promise<void> {
    if (unseen) send(markSeen(sql, access.actor.id).execute());
    await sql`commit`;
    await Promise.all(sent);
  }

  async function rollback(): Promise<void> {
    await Promise.all(sent);
    await connection`rollback`.catch(() => {});
  }

  send(begin(sql, database));
  return { tx, effects, commit, rollback };
}
