import { z } from "zod";
import { type Hold, turnId } from "../../kernel/lease.ts";
import { OUTCOMES, type Turn } from "../../kernel/model.ts";
import { toUsd } from "../fields/money.ts";
import { pick } from "./pick.ts";
import { Instant, iso } from "./time.ts";

export const TurnShape = z
  .object({
    id: z.string(),
    todo: z.string(),
    agent: z.string(),
    kind: z.enum(["work", "repair", "review", "monitor"]),
    fence: z.int(),
    outcome: z.enum([...OUTCOMES, "expired"]).nullable(),
    reason: z.string().nullable().describe("Why it ended, where the outcome does not say"),
    new_evidence: z.boolean(),
    usd: z.number().describe("As reported, else the hold"),
    tokens: z.int().describe("As reported, else the hold"),
    began_at: Instant,
    ended_at: Instant.nullable(),
  })
  .meta({ id: "Turn" });

export const LeaseShape = z.object({ fence: z.int(), expires_at: Instant.nullable() }).meta({ id: "Lease" });

export function showTurn(turn: Turn): z.output<typeof TurnShape> {
  const times = { began_at: turn.began_at.toISOString(), ended_at: iso(turn.ended_at) };
  return { ...pick(turn, TurnShape), id: turnId(turn), usd: toUsd(turn.usd), ...times };
}

export function showLease({ todo }: Hold): z.output<typeof LeaseShape> {
  return { fence: todo.fence, expires_at: iso(todo.lease_expires_at) };
}
