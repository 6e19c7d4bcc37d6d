import { draftOf, type Rule } from "../kernel/apply.ts";
import type { Draft, Facts } from "../kernel/draft.ts";
import { SERVICE } from "../kernel/model.ts";
import { type Access, loadFacts, unrestricted } from "./access.ts";
import { batching } from "./batching.ts";
import type { Database } from "./database/open.ts";
import { markSeen } from "./directory.ts";
import { type Load, nothing } from "./facts/load.ts";
import { createGoalQueue, type GoalQueue } from "./goal-queue.ts";
import { type IdempotencyKey, rememberReply } from "./replies.ts";
import { begin, type Decided, type Effects, openTransaction, type Reaction, type Tx } from "./transaction.ts";
import { newId } from "./write.ts";

/** The state, as one caller may see and change it. */
export interface Store {
  /** One transaction. In an operation, what `body` returns must be the reply: it is what a retry gets. */
  change<Reply extends object | void>(body: (tx: Tx) => Promise<Reply>): Promise<Reply>;
  /** A transaction with one decision in it. */
  decide<Result, Reply extends object>(
    goal: string,
    load: Load,
    rule: Rule<Result>,
    present: (decided: Decided<Result>, tx: Tx) => Reply | Promise<Reply>,
  ): Promise<Reply>;
  /** The same as `change`, with the same reply or refusal, but nothing is stored. */
  rehearse<Reply>(body: (tx: Tx) => Promise<Reply>): Promise<Reply>;
  /** Checks the caller's right to the goal, and reads it as it stands now, without a lock. */
  readGoal(goal: string, load?: Load): Promise<Draft>;
}

export interface Backend {
  database: Database;
  reactions: readonly Reaction[];
  committed(effects: Effects): void;
}

const queues = new WeakMap<Database, GoalQueue>();

/** The embedded database runs one transaction at a time, so there a queue would spare nobody. */
function queueFor(database: Database): GoalQueue | undefined {
  if (database.mode === "postgres" && !queues.has(database)) queues.set(database, createGoalQueue());
  return queues.get(database);
}

/** `namedGoal` is the one that the call is about, if it is known beforehand. */
export function storeFor(backend: Backend, access: Access, keyed?: IdempotencyKey, namedGoal?: string): Store {
  const { database } = backend;
  const queue = queueFor(database);
  const queued = <Reply>(work: () => Promise<Reply>) => (queue && namedGoal ? queue(namedGoal, work) : work());
  const change: Store["change"] = (body) => queued(() => transact(body));

  async function transact<Reply extends object | void>(body: (tx: Tx) => Promise<Reply>): Promise<Reply> {
    const connection = await database.sql.reserve();
    const { tx, effects, commit, rollback } = openTransaction(connection, access, backend);
    let reply: Reply;
    try {
      reply = await body(tx);
      access.confirm?.();
      if (keyed && effects.changed) tx.write(rememberReply(tx.sql, keyed, reply ?? {}));
      await commit();
    } catch (error) {
      await rollback();
      throw error;
    } finally {
      connection.release();
    }
    if (keyed && effects.changed) keyed.used = true;
    backend.committed(effects);
    return reply;
  }

  async function rehearse<Reply>(body: (tx: Tx) => Promise<Reply>): Promise<Reply> {
    const connection = await database.sql.reserve();
    const { tx, rollback } = openTransaction(connection, access, backend);
    try {
      return await body(tx);
    } finally {
      await rollback();
      connection.release();
    }
  }

  /** Several queries must see one moment, or advice could rest on a state that never was. */
  async function snapshot(goal: string, load: Load): Promise<Facts | null> {
    const { actor } = access;
    if (load === nothing) return loadFacts({ sql: database.sql, goal, actor }, load, access);
    const connection = await database.sql.reserve();
    const sql = batching(connection, { rollsBack: load.isOneTrip });
    try {
      const begun = begin(sql, database, "isolation level repeatable read read only");
      const [, facts] = await Promise.allSettled([begun, loadFacts({ sql, goal, actor }, load, access)]);
      if (!load.isOneTrip || facts.status === "rejected") await connection`rollback`;
      if (facts.status === "rejected") throw facts.reason;
      return facts.value;
    } finally {
      connection.release();
    }
  }

  return {
    change,
    rehearse: (body) => queued(() => rehearse(body)),
    decide: (goal, load, rule, present) => change(async (tx) => present(await tx.decide(goal, load, rule), tx)),
    async readGoal(goal, load = nothing) {
      for (;;) {
        const facts = await snapshot(goal, load);
        if (facts?.unseen) await markSeen(database.sql, access.actor.id).catch(() => {});
        if (facts) return draftOf(facts, newId);
        await recordOverdue(backend, goal);
      }
    },
  };
}

/** The store for what the service does on its own authority. */
export const serviceStore = (backend: Backend) => storeFor(backend, unrestricted(SERVICE));

/** For the few small writes that go on when the embedded database's disk is nearly full. */
export function forEssentials(backend: Backend): Backend {
  const { database } = backend;
  return database.embedded ? { ...backend, database: { ...database, sql: database.essentialSql } } : backend;
}

/** Records the leases and gates that the clock has ended. Any decision does that first, so an empty one will do. */
export async function recordOverdue(backend: Backend, goal: string): Promise<void> {
  await serviceStore(forEssentials(backend)).change((tx) => tx.decide(goal, nothing, () => {}));
}

/** The same for each of a person's goals that needs it, before a read that spans them all. */
export async function recordOverdueFor(backend: Backend, person: string): Promise<void> {
  const overdue = await backend.database.sql<{ id: string }[]>`
    select g.id from member m join goal g on g.id = m.goal
    where m.kind = 'person' and m.id = ${person} and least(g.leases_due_at, g.gates_due_at) <= (select loopgate_now())`;
  for (const { id } of overdue) await recordOverdue(backend, id);
}
