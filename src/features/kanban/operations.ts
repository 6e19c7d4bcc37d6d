import { z } from "zod";
import { requireNotClosed } from "../../core/kernel/decision.ts";
import { appendEvent } from "../../core/kernel/draft.ts";
import { Refusal } from "../../core/kernel/refusal.ts";
import { GoalId, optionalText } from "../../core/operations/inputs/basic.ts";
import { ANYONE, operation, PEOPLE } from "../../core/operations/operation.ts";
import type { Runtime } from "../../core/runtime/runtime.ts";
import { nothing } from "../../core/store/facts/load.ts";
import { dropProjection } from "../../core/store/projections.ts";
import type { Sql } from "../../core/store/sql.ts";
import type { Tx } from "../../core/store/transaction.ts";
import { readAddress } from "./address.ts";
import { exportBoard } from "./board-export.ts";
import { meterOf } from "./budget.ts";
import { tellWriter } from "./events.ts";
import { followKanban, projectionOf } from "./follow.ts";
import { LEAST_ROW_LIMIT } from "./row-limit.ts";
import { setUp } from "./set-up.ts";
import { baseOf, leaveBase, showGoalIn } from "./sql/bases.ts";
import { post } from "./sql/inbox.ts";
import type { Base } from "./sql/model.ts";

const MOST_ROW_LIMIT = 50_000;
const BUDGET_SPENT =
  "The month's call budget for boards is spent. Raise LARK_MONTHLY_BUDGET, or wait for the next month.";

const OneGoal = z.strictObject({ goal: GoalId });
const KanbanReply = z.object({
  kanban: z
    .object({
      url: z.string(),
      steps: z.array(z.string()).describe("What is left to do by hand"),
      row_limit: z.int(),
      error: z.string().nullable().describe("Why it is not being updated, and the fix"),
    })
    .meta({ id: "Kanban" }),
});

function showKanban({ url, layout, steps, row_limit, fault }: Base, spent = false) {
  const query = new URLSearchParams({ table: layout.tables.tasks?.id ?? "", view: layout.views.kanban?.id ?? "" });
  const error = fault ? `${fault.cause} ${fault.fix}` : spent ? BUDGET_SPENT : null;
  return { kanban: { url: `${url.split("?")[0]}?${query.toString()}`, steps, row_limit, error } };
}

async function requireBase(sql: Sql, goal: string): Promise<Base> {
  const base = await baseOf(sql, goal);
  if (!base) throw new Refusal("not_configured", `${goal} has no Kanban. An owner can make one with kanban.create.`);
  return base;
}

const isSpent = async (runtime: Runtime) => (await meterOf(runtime).read()).spent;

const record = (tx: Tx, goal: string, type: "kanban.created" | "kanban.removed") =>
  tx.decide(goal, nothing, (draft) => appendEvent(draft, type));

/** The goals that stay in a Base clear away the rows of one that has left. */
const tidy = (runtime: Runtime, base: Base) => tellWriter(runtime, base.id, { kind: "fields" });

export const kanbanOperations = [
  operation({
    name: "kanban.create",
    summary:
      "Show a goal as a live Kanban in a Lark Base, shared with its chats. Run again, it only mends what is missing.",
    callers: PEOPLE,
    role: "owner",
    input: OneGoal.extend({
      url: optionalText(2000).describe("A Base to adopt, or its wiki page"),
      row_limit: z
        .int()
        .min(LEAST_ROW_LIMIT)
        .max(MOST_ROW_LIMIT)
        .nullish()
        .describe("The rows that the Lark plan allows in a table (default 20000)"),
    }),
    output: KanbanReply,
    async run({ input, caller, store, runtime }) {
      const address = input.url ? readAddress(input.url) : undefined;
      const { goal } = await store.readGoal(input.goal);
      requireNotClosed(goal);
      const spent = await isSpent(runtime);
      let left: Base | undefined;
      const reply = await setUp(
        runtime,
        { goal, by: caller, address, rowLimit: input.row_limit ?? undefined },
        (base) =>
          store.change(async (tx) => {
            await tx.decide(goal.id, nothing, () => {});
            const was = await baseOf(tx.sql, goal.id);
            if (was?.id !== base.id) {
              left = was;
              if (was) tx.write(leaveBase(tx.sql, was.id, goal.id));
              tx.write(showGoalIn(tx.sql, base.id, goal.id));
              await record(tx, goal.id, "kanban.created");
            }
            followKanban(tx, goal.id);
            return showKanban(base, spent);
          }),
      );
      if (left) await tidy(runtime, left);
      return reply;
    },
  }),

  operation({
    name: "kanban.get",
    summary: "Show a goal's Kanban: its link, and why it is not being updated if it is not.",
    callers: ANYONE,
    role: "viewer",
    readOnly: true,
    input: OneGoal,
    output: KanbanReply,
    async run({ input: { goal }, store, runtime }) {
      await store.readGoal(goal);
      return showKanban(await requireBase(runtime.database.sql, goal), await isSpent(runtime));
    },
  }),

  operation({
    name: "kanban.reconcile",
    summary: "Have the whole Kanban checked soon, and deleted rows and drifted cells restored.",
    callers: PEOPLE,
    role: "member",
    input: OneGoal,
    output: KanbanReply,
    async run({ input: { goal }, store, runtime }) {
      const spent = await isSpent(runtime);
      return store.change(async (tx) => {
        await tx.decide(goal, nothing, () => {});
        const base = await requireBase(tx.sql, goal);
        tx.write(post(tx.sql, base.id, { kind: "reconcile" }));
        followKanban(tx, goal);
        return showKanban(base, spent);
      });
    },
  }),

  operation({
    name: "kanban.remove",
    summary:
      "Stop showing a goal in its Base. Its rows are deleted if other goals remain there; else the Base is left as it is.",
    callers: PEOPLE,
    role: "owner",
    input: OneGoal,
    output: KanbanReply,
    async run({ input: { goal }, store, runtime }) {
      const left = await baseOf(runtime.database.sql, goal);
      const reply = await store.change(async (tx) => {
        await record(tx, goal, "kanban.removed");
        const base = await requireBase(tx.sql, goal);
        tx.write(leaveBase(tx.sql, base.id, goal));
        tx.write(dropProjection(tx.sql, projectionOf(goal)));
        return showKanban(base);
      });
      if (left) await tidy(runtime, left);
      return reply;
    },
  }),

  exportBoard,
] as const;
