import type { Goal } from "../../core/kernel/model.ts";
import { after } from "../../core/kernel/time.ts";
import { providerOutages } from "../../core/store/reads/overview.ts";
import type { Sql } from "../../core/store/sql.ts";
import type { Silence } from "../cards/notice.ts";
import { activityOf, blockedTodos, lastResult } from "../sql/goals.ts";

/** How long work may lie ready before a missing agent is worth a card. */
const READY_SECONDS = 600;
/** An agent that is told to wait may rightly stay away for an hour. */
const UNSEEN_SECONDS = 3900;

interface Finding {
  silence?: Silence;
  /** Since when work has lain ready with nobody on it. */
  readySince?: Date;
  /** When the clock alone could change the finding. */
  again?: Date | null;
}

/** Why the goal is quiet, if that is something that its owners should hear. */
export async function findSilence(sql: Sql, goal: Goal, now: Date, readySince = now): Promise<Finding> {
  if (goal.status !== "active") return {};
  const { todo, claimed, running, user_gate, review, blocked, done } = goal.counts;
  const inHand = claimed + running + user_gate + review;
  if (todo + inHand + blocked === 0)
    return done > 0 ? { silence: { cause: "done", last: await lastResult(sql, goal.id) } } : {};

  const { ready, due_at, last_seen_at } = await activityOf(sql, goal.id, now);
  if (blocked > 0 && inHand === 0 && !ready && !due_at) {
    return { silence: { cause: "blocked", todos: await blockedTodos(sql, goal.id, 3) } };
  }
  if (goal.quota_level === "exhausted") return { silence: { cause: "quota" } };
  // After the two above, which no retry can mend, and which an agent that never comes back must not hide for ever.
  const outages = await providerOutages(sql, goal.id, 5);
  if (outages.length > 0) return { silence: { cause: "provider", outages } };
  if (!ready || claimed + running > 0 || goal.gates.length > 0) return { again: due_at };

  const times = [after(readySince, READY_SECONDS), after(last_seen_at ?? new Date(0), UNSEEN_SECONDS)];
  const again = new Date(Math.max(...times.map(Number)));
  return again > now ? { readySince, again } : { readySince, silence: { cause: "no_agent", lastSeen: last_seen_at } };
}
