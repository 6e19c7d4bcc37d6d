/** Finds why a goal is idle, and keeps one card that says so. */
import { z } from "zod";
import type { Goal } from "../../core/kernel/model.ts";
import { after } from "../../core/kernel/time.ts";
import { providerOutages } from "../../core/store/reads/overview.ts";
import type { Sql } from "../../core/store/sql.ts";
import { type IdleCause, noticeCard, retiredCard } from "../cards/notice.ts";
import { wordsFor } from "../cards/words/index.ts";
import { resultsOf, unlandedFacts } from "../facts.ts";
import { activityOf, blockedTodos, lastDoneAt } from "../sql/goals.ts";
import { isAllDone, NOTICE_TOPICS } from "./follow.ts";
import type { Delivered, MessageContext } from "./message.ts";

/** How long work may lie ready before a missing agent is worth a card. */
const READY_SECONDS = 600;
/** An agent that is told to wait may rightly stay away for an hour. */
const UNSEEN_SECONDS = 3900;

/** How long a lander has for the last change, before the owners hear that it has not landed. */
const LANDING_SECONDS = 60;

interface Finding {
  idle?: IdleCause;
  /** Since when work has lain ready with nobody on it. */
  readySince?: Date;
  /** When the clock alone could change the finding. */
  again?: Date | null;
}

/** Work that is done is not finished until it has landed. */
async function findEnding(sql: Sql, goal: string, now: Date): Promise<Finding> {
  const unlanded = await unlandedFacts(sql, goal);
  if (unlanded.total === 0) return { idle: { cause: "done", ...(await resultsOf(sql, goal)) } };
  const again = after((await lastDoneAt(sql, goal)) ?? now, LANDING_SECONDS);
  return again > now ? { again } : { idle: { cause: "unlanded", unlanded, ...(await resultsOf(sql, goal)) } };
}

/** Why the goal is quiet, if that is something that its owners should hear. */
async function findIdleCause(sql: Sql, goal: Goal, now: Date, readySince = now): Promise<Finding> {
  if (goal.status !== "active") return {};
  const { todo, claimed, running, user_gate, review, blocked } = goal.counts;
  const inHand = claimed + running + user_gate + review;
  if (todo + inHand + blocked === 0) return isAllDone(goal) ? findEnding(sql, goal.id, now) : {};

  const { ready, due_at, last_seen_at } = await activityOf(sql, goal.id, now);
  if (blocked > 0 && inHand === 0 && !ready && !due_at) {
    return { idle: { cause: "blocked", todos: await blockedTodos(sql, goal.id, 3) } };
  }
  if (goal.quota_level === "exhausted") return { idle: { cause: "quota" } };
  // After the two above, which no retry can mend, and which an agent that never comes back must not hide for ever.
  const outages = await providerOutages(sql, goal.id, 5);
  if (outages.length > 0) return { idle: { cause: "provider", outages } };
  if (!ready || claimed + running > 0 || goal.gates.length > 0) return { again: due_at };

  const times = [after(readySince, READY_SECONDS), after(last_seen_at ?? new Date(0), UNSEEN_SECONDS)];
  const again = new Date(Math.max(...times.map(Number)));
  return again > now ? { readySince, again } : { readySince, idle: { cause: "no_agent", lastSeen: last_seen_at } };
}

const REST_SECONDS = 2;

/** A cause that comes back within this time revives its old card, so that one which flickers does not nag. */
const SAME_CARD_SECONDS = { done: 600, unlanded: 600, blocked: 600, no_agent: 6 * 3600, quota: 86_400, provider: 3600 };

const Memory = z.object({
  cause: z.enum(["done", "unlanded", "blocked", "no_agent", "quota", "provider"]).optional(),
  about: z.string().optional(),
  /** Whether the card says that its cause holds. */
  standing: z.boolean().default(false),
  /** When it last stopped saying so. */
  over_at: z.number().nullish(),
  ready_since: z.number().nullish(),
});

/** Running out again after an owner added more is news. */
const aboutOf = ({ quota }: Goal, { cause }: IdleCause) =>
  cause === "quota" ? `quota ${quota.slots} ${quota.usd} ${quota.tokens}` : cause;

/** What an owner is told directly, when the goal has no channel. */
const DIRECT_CAUSES: readonly IdleCause["cause"][] = ["provider", "unlanded"];

/** The one card in a channel that says why its goal is quiet. */
export async function deliverNotice({
  service,
  goal,
  message,
  projection,
  now,
  bound,
}: MessageContext): Promise<Delivered> {
  const words = wordsFor(goal.language).notice;
  const memory = Memory.parse(projection.state);
  const over = memory.cause && retiredCard(goal, words[memory.cause], words.over);
  if (!bound) return message.leave(over);

  const since = memory.ready_since ? new Date(memory.ready_since) : undefined;
  const { readySince, again, ...found } = await findIdleCause(service.database.sql, goal, now, since);
  const direct = Boolean(projection.state.person);
  const idle = direct && found.idle && !DIRECT_CAUSES.includes(found.idle.cause) ? undefined : found.idle;
  message.note({ ready_since: readySince?.getTime() ?? null });
  if (idle) {
    const about = aboutOf(goal, idle);
    // Each of a runner's retries is a turn, which retires the card for a moment, however long the outage has lasted.
    const from = idle.cause === "provider" ? memory.over_at : message.postedAt();
    const recent = now.getTime() - (from ?? 0) < SAME_CARD_SECONDS[idle.cause] * 1000;
    const same = about === memory.about && (memory.standing || recent);
    const hasLanded = memory.cause === "unlanded" && idle.cause === "done";
    const landed = hasLanded && retiredCard(goal, words.unlanded, wordsFor(goal.language).landing.allLanded);
    if (!same) await message.retire(landed || over);
    message.note({ cause: idle.cause, about, standing: true });
    await message.show(noticeCard(goal, idle), true);
  } else if (over) {
    await message.show(over, false);
    if (memory.standing) message.note({ standing: false, over_at: now.getTime() });
  }
  if (direct && !idle) return { outcome: "delivered", topics: [], again: isAllDone(goal) ? again : null };
  return {
    outcome: "delivered",
    topics: goal.status === "closed" ? [] : NOTICE_TOPICS,
    restSeconds: REST_SECONDS,
    again,
  };
}
