import { z } from "zod";
import { PRIORITIES, STATUSES } from "../../core/kernel/model.ts";
import { GoalId } from "../../core/operations/inputs/basic.ts";
import { ANYONE, operation } from "../../core/operations/operation.ts";
import { Instant, iso, pick } from "../../core/operations/outputs/fields.ts";
import { byNumber, NextCursor, page, pageFields } from "../../core/operations/page.ts";
import { type CardFacts, cardsAfter } from "./sql/cards.ts";

/** Flat, so that it is also a row of a spreadsheet. */
const CardShape = z
  .object({
    id: z.string(),
    goal: z.string(),
    title: z.string(),
    status: z.enum(STATUSES),
    priority: z.enum(PRIORITIES),
    holder: z.string().nullable(),
    lease_expires_at: Instant.nullable(),
    question: z.string().nullable().describe("What its open gates ask, one to a line"),
    evidence: z.string().nullable().describe("The latest"),
    evidence_passed: z.boolean().nullable(),
    evidence_stale: z.boolean().nullable(),
    handoff: z.string().nullable().describe("The latest"),
    handoff_next: z.string().nullable(),
    url: z.string().describe("Its page in the console"),
  })
  .meta({ id: "BoardCard" });

function showCard(card: CardFacts, publicUrl: string): z.output<typeof CardShape> {
  const { evidence, handoff } = card;
  return {
    ...pick(card, CardShape),
    lease_expires_at: iso(card.lease_expires_at),
    question: card.questions.join("\n") || null,
    evidence: evidence?.summary ?? null,
    evidence_passed: evidence?.passed ?? null,
    evidence_stale: evidence?.stale ?? null,
    handoff: handoff?.summary ?? null,
    handoff_next: handoff?.next ?? null,
    url: `${publicUrl}/goals/${card.goal}/todos/${card.id}`,
  };
}

export const exportBoard = operation({
  name: "board.export",
  summary: "List every card of the board, in list order, with all that the Kanban shows of it.",
  callers: ANYONE,
  role: "viewer",
  readOnly: true,
  input: z.strictObject({ goal: GoalId, ...pageFields }),
  output: z.object({ cards: z.array(CardShape), next_cursor: NextCursor }),
  async run({ input, store, runtime }) {
    await store.readGoal(input.goal);
    const { rows, next_cursor } = await page(
      input,
      byNumber,
      ({ take, after = 0 }) => cardsAfter(runtime.database.sql, input.goal, after, take),
      ({ position }) => position,
    );
    return { cards: rows.map((card) => showCard(card, runtime.publicUrl())), next_cursor };
  },
});
