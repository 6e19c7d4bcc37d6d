/** The step-by-step way to take a turn: claim, update, renew, release. Each write carries the fence. */
import { z } from "zod";
import { claimNextOrRefuse, claimTodo } from "../kernel/claim.ts";
import { type Draft, todoIn } from "../kernel/draft.ts";
import { markRunning, release, report } from "../kernel/finish.ts";
import { type HeldTurn, renewLease, requireHolder } from "../kernel/lease.ts";
import { OUTAGES } from "../kernel/model.ts";
import { claimFacts, decisionFacts, leaseFacts, renewalFacts, reportFacts } from "../store/facts/commands.ts";
import { GoalId, oneOf, optionalText, TodoId, TtlSeconds } from "./inputs/basic.ts";
import { costFields } from "./inputs/money.ts";
import { BLOCKED_NEEDS_HANDOFF, reportFields } from "./inputs/todo.ts";
import { operation } from "./operation.ts";
import { showTodo, TodoReply, TodoShape } from "./outputs/todo.ts";
import { LeaseShape, showLease, showTurn, TurnShape } from "./outputs/turn.ts";
import { requireClaimCouldHold } from "./supervision.ts";

export const Resume = z.boolean().nullish().describe("Take over your own open turn, after a crash");

const Held = z.strictObject({ goal: GoalId, todo: TodoId, fence: z.int().describe("The fence of your lease") });

function asHolder({ todo, fence }: z.output<typeof Held>, rule: (draft: Draft, hold: HeldTurn) => void) {
  return (draft: Draft): HeldTurn => {
    const hold = requireHolder(draft, todoIn(draft, todo), fence);
    rule(draft, hold);
    return hold;
  };
}

const heldTodo = ({ result }: { result: HeldTurn }) => ({ todo: showTodo(result.todo) });

export const leaseOperations = [
  operation({
    name: "todo.claim",
    summary: "Claim a todo, or your next one. This opens a turn and takes a slot.",
    callers: ["agent"],
    role: "member",
    cli: { examples: ["--ttl 45m"] },
    tool: { description: "Claim one particular todo, without a brief. Usually turn_begin is what you want." },
    input: z.strictObject({ goal: GoalId, todo: TodoId.nullish(), ttl_seconds: TtlSeconds, resume: Resume }),
    output: z.object({ todo: TodoShape, turn: TurnShape, lease: LeaseShape }),
    run: ({ input: { goal, todo, ...terms }, store }) =>
      store.decide(
        goal,
        todo ? claimFacts(todo) : decisionFacts,
        (draft) => {
          const claim = { ...terms, running: false };
          return todo ? claimTodo(draft, todoIn(draft, todo), claim) : claimNextOrRefuse(draft, claim);
        },
        ({ result }) => ({ todo: showTodo(result.todo), turn: showTurn(result.turn), lease: showLease(result) }),
      ),
  }),

  operation({
    name: "todo.update",
    summary:
      "Record evidence or a handoff on the todo that you hold. The statuses done, review and blocked end your turn.",
    callers: ["agent"],
    role: "member",
    inTurn: true,
    cli: { examples: ['--status done --evidence "14 of 14 tests pass"'] },
    tool: { listed: "loop" },
    input: Held.extend({ status: oneOf(["running", "done", "review", "blocked"]).nullish(), ...reportFields }).refine(
      ({ status, handoff }) => status !== "blocked" || handoff,
      BLOCKED_NEEDS_HANDOFF,
    ),
    output: TodoReply,
    async run({ input, store, caller }) {
      const { status, evidence, handoff } = input;
      const reported = { outcome: status && status !== "running" ? status : undefined, evidence, handoff };
      const rule = asHolder(input, (draft, hold) => {
        if (status === "running") markRunning(draft, hold);
        report(draft, hold, reported);
      });
      const facts = reportFacts({ todo: input.todo }, reported);
      const holder = asHolder(input, () => {});
      await requireClaimCouldHold({ store, caller }, input.goal, facts, holder, reported);
      return store.decide(input.goal, facts, rule, heldTodo);
    },
  }),

  operation({
    name: "lease.renew",
    summary: "Extend your lease, up to the goal's longest turn. The fence stays the same.",
    callers: ["agent"],
    role: "member",
    inTurn: true,
    inReply: true,
    cli: { examples: ["--ttl 45m"] },
    tool: { listed: "loop" },
    input: Held.extend({ ttl_seconds: TtlSeconds }),
    output: z.object({ lease: LeaseShape, todo: TodoShape }),
    run: ({ input, store }) =>
      store.decide(
        input.goal,
        renewalFacts(input),
        asHolder(input, (draft, hold) => renewLease(draft, hold, input.ttl_seconds)),
        ({ result }) => ({ lease: showLease(result), todo: showTodo(result.todo) }),
      ),
  }),

  operation({
    name: "todo.release",
    summary: "End your turn and give the todo back as it is.",
    callers: ["agent"],
    role: "member",
    inTurn: true,
    inReply: true,
    cli: { endsTurn: true },
    input: Held.extend({
      reason: oneOf(OUTAGES)
        .nullish()
        .describe("The model's provider is rate limiting, or cannot be used. Neither counts as spinning"),
      detail: optionalText(500).describe("What is wrong at the provider, for the goal's owners"),
      ...costFields,
    }),
    output: TodoReply,
    run({ input, store }) {
      const rule = asHolder(input, (draft, hold) => release(draft, hold, input));
      return store.decide(input.goal, leaseFacts(input), rule, heldTodo);
    },
  }),
] as const;
