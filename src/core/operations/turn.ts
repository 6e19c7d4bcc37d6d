import { z } from "zod";
import { claimNext } from "../kernel/claim.ts";
import { decide, mayRun, ownTurn } from "../kernel/decision.ts";
import { type Draft, todoIn } from "../kernel/draft.ts";
import { report } from "../kernel/finish.ts";
import { type HeldTurn, requireOwnTurn, turnId, turnIn } from "../kernel/lease.ts";
import { OUTCOMES } from "../kernel/model.ts";
import { readBrief } from "../kernel/notes.ts";
import { Refusal } from "../kernel/refusal.ts";
import type { FeatureParts } from "../runtime/feature.ts";
import { longPoll } from "../runtime/long-poll.ts";
import { beginFacts, decisionFacts, reportFacts } from "../store/facts/commands.ts";
import { together } from "../store/facts/load.ts";
import { todosOwedReplies, unreadNotes } from "../store/facts/notes.ts";
import { todos, turns } from "../store/facts/todos.ts";
import { listTurns } from "../store/reads/lists.ts";
import type { Sql } from "../store/sql.ts";
import type { Tx } from "../store/transaction.ts";
import { GoalId, Name, oneOf, TodoId, TtlSeconds, TurnId, WaitSeconds } from "./inputs/basic.ts";
import { NewDiff } from "./inputs/change.ts";
import { costFields } from "./inputs/money.ts";
import { BLOCKED_NEEDS_HANDOFF, reportFields } from "./inputs/todo.ts";
import { Resume } from "./lease.ts";
import { ANYONE, type Call, operation } from "./operation.ts";
import { BriefShape, showBrief } from "./outputs/brief.ts";
import { DecisionShape, QuotaShape, showDecision, showQuota } from "./outputs/decision.ts";
import { showTodo, TodoShape } from "./outputs/todo.ts";
import { LeaseShape, showLease, showTurn, TurnShape } from "./outputs/turn.ts";
import { bySeq, NewestFirst, NextCursor, page, pageFields } from "./page.ts";
import { requireClaimCouldHold } from "./supervision.ts";

const Begin = z.strictObject({
  goal: GoalId,
  ttl_seconds: TtlSeconds,
  wait_seconds: WaitSeconds,
  resume: Resume,
  replies: z.boolean().nullish().describe("You can take a turn that only replies to a person's note"),
});
const Begun = DecisionShape.extend({
  turn: TurnShape.nullable(),
  lease: LeaseShape.nullable(),
  brief: BriefShape.nullable(),
});
const NO_TURN = { turn: null, lease: null, brief: null };

async function showHold(sql: Sql, state: Draft, hold: HeldTurn | null, features: readonly FeatureParts[]) {
  if (!hold) return { shown: NO_TURN, read: [] };
  const { brief, read } = await showBrief(sql, state, hold, features);
  return { shown: { turn: showTurn(hold.turn), lease: showLease(hold), brief }, read };
}

function beginTurn({ input, store, runtime, signal }: Call<z.output<typeof Begin>>): Promise<z.output<typeof Begun>> {
  const { goal, wait_seconds, ...terms } = input;
  const replies = terms.replies && todosOwedReplies;
  const claim = () =>
    store.decide(
      goal,
      together(beginFacts, replies),
      (draft) => claimNext(draft, { running: true, ...terms }),
      async ({ result: { verdict, hold }, state }, tx) => {
        const { shown, read } = await showHold(tx.sql, state, hold, runtime.features);
        const reply = Object.assign(await showDecision(tx.sql, state, verdict), shown);
        if (hold && (read.length > 0 || state.goal.has_unread_notes))
          await tx.decide(goal, unreadNotes(read), (draft) => readBrief(draft, hold.turn, read));
        if (wait_seconds && signal.aborted)
          throw new Refusal("unavailable", "The caller has gone, so nothing was claimed.");
        return reply;
      },
    );

  /** Most waiters that are woken find nothing, so they look without the lock first. */
  async function lookThenClaim() {
    const state = await store.readGoal(goal, together(decisionFacts, replies));
    const verdict = decide(state, terms.replies ?? false);
    return mayRun(verdict) ? claim() : { ...(await showDecision(runtime.database.sql, state, verdict)), ...NO_TURN };
  }

  return longPoll(runtime, {
    goal,
    topics: ["work"],
    seconds: wait_seconds,
    signal,
    first: claim,
    again: lookThenClaim,
    oneAtATime: true,
    retryIn: (reply) => (reply.should_run ? null : reply.next_check_seconds),
  });
}

export const turnOperations = [
  operation({
    name: "turn.begin",
    summary:
      "Ask whether to run and, if so, claim your next todo and get its brief. With wait_seconds it waits for work.",
    callers: ["agent"],
    role: "member",
    cli: { examples: ["--wait-seconds 60 --ttl 45m", "--resume"], prints: "turn" },
    tool: {
      listed: "loop",
      description:
        "Start here. Takes your next todo and returns its brief, turn and lease. If should_run is false, stop. After a crash, pass resume.",
    },
    input: Begin,
    output: Begun,
    run: beginTurn,
  }),

  operation({
    name: "turn.finish",
    summary: "End your turn with its outcome, evidence, handoff and cost. Done needs fresh, passing evidence.",
    callers: ["agent"],
    role: "member",
    inTurn: true,
    inReply: true,
    cli: {
      examples: [
        '--outcome done --evidence \'{"kind": "tests", "summary": "14 of 14 pass"}\'',
        '--outcome continue --handoff "Encoder written" --handoff.next "Stream large files"',
      ],
      endsTurn: true,
    },
    tool: {
      listed: "turn",
      description:
        "End your turn. done needs evidence of what you ran and saw; continue and blocked need a handoff for the next agent. Then turn_begin again.",
      underRunner:
        "State how your turn ends. On done, the runner commits your work and runs the check; if that fails, mend it and call this again. continue and blocked need a handoff.",
    },
    input: z
      .strictObject({
        goal: GoalId,
        turn: TurnId,
        outcome: oneOf(OUTCOMES).describe("How the turn ended"),
        ...reportFields,
        ...costFields,
        reviewer: oneOf(["person"])
          .nullish()
          .describe("With review: a person reviews, even if the todo asks for an agent"),
        change: NewDiff.nullish().describe("For a runner: the commits that are handed in with done or review"),
        dry_run: z.boolean().nullish().describe("Give the reply or the refusal, and store nothing"),
      })
      .refine(({ outcome, handoff }) => outcome !== "blocked" || handoff, BLOCKED_NEEDS_HANDOFF)
      .refine(({ outcome, reviewer }) => !reviewer || outcome === "review", {
        path: ["reviewer"],
        message: "goes only with the outcome review. Leave it out, or finish with review.",
      }),
    output: z.object({
      todo: TodoShape,
      turn: TurnShape,
      follow_ups: z.array(z.string()).readonly(),
      quota: QuotaShape,
    }),
    unkeyed: ({ dry_run }) => dry_run === true,
    async run({ input: { goal, turn, dry_run, ...reported }, store, caller }) {
      const facts = reportFacts({ turn }, reported);
      await requireClaimCouldHold({ store, caller }, goal, facts, (draft) => requireOwnTurn(draft, turn), reported);
      async function finish(tx: Tx) {
        const { result, state } = await tx.decide(goal, facts, (draft) => {
          const hold = requireOwnTurn(draft, turn);
          report(draft, hold, reported);
          return hold;
        });
        return {
          todo: showTodo(result.todo),
          turn: showTurn(result.turn),
          follow_ups: state.records.handoff[0]?.todos ?? [],
          quota: await showQuota(tx.sql, state),
        };
      }
      return dry_run ? store.rehearse(finish) : store.change(finish);
    },
  }),

  operation({
    name: "turn.get",
    summary: "Show your open turn and its brief again, with what should-run says. It claims nothing.",
    callers: ["agent"],
    role: "member",
    inTurn: true,
    readOnly: true,
    cli: { prints: "turn" },
    tool: { listed: "loop" },
    input: z.strictObject({
      goal: GoalId,
      turn: TurnId.nullish().describe("Show this turn instead, even if it has ended"),
    }),
    output: Begun,
    async run({ input, store, runtime: { database, features } }) {
      const state = await store.readGoal(input.goal, together(decisionFacts, input.turn && turns([input.turn])));
      const own = ownTurn(state);
      const turn = input.turn ? turnIn(state, input.turn) : own;
      // A turn that was resumed shows its new id, but only that id gives its lease.
      const hold =
        own && (!input.turn || input.turn === turnId(own)) ? { turn: own, todo: todoIn(state, own.todo) } : null;
      return {
        ...(await showDecision(database.sql, state, decide(state))),
        ...(await showHold(database.sql, state, hold, features)).shown,
        turn: turn ? showTurn(turn) : null,
      };
    },
  }),

  operation({
    name: "turn.list",
    summary: "List turns, oldest first.",
    callers: ANYONE,
    role: "viewer",
    readOnly: true,
    input: z.strictObject({
      goal: GoalId,
      todo: TodoId.nullish(),
      agent: Name.nullish().describe("Only this agent's turns"),
      newest_first: NewestFirst,
      ...pageFields,
    }),
    output: z.object({ turns: z.array(TurnShape), next_cursor: NextCursor }),
    async run({ input, store, runtime }) {
      await store.readGoal(input.goal, todos(input.todo ? [input.todo] : []));
      const where = { goal: input.goal, todo: input.todo ?? undefined, agent: input.agent ?? undefined };
      const order = input.newest_first ? "desc" : "asc";
      const { rows, next_cursor } = await page(input, bySeq, (slice) =>
        listTurns(runtime.database, where, slice, order),
      );
      return { turns: rows.map(showTurn), next_cursor };
    },
  }),
] as const;
