import { z } from "zod";
import type { Agent, Person } from "../../store/directory.ts";
import { Instant, iso } from "./fields.ts";

export const PersonShape = z
  .object({
    id: z.string(),
    name: z.string().nullable(),
    slack_user_id: z.string().nullable(),
    lark_open_id: z.string().nullable(),
  })
  .meta({ id: "Person" });

export function showPerson({ id, name, accounts }: Person): z.output<typeof PersonShape> {
  return { id, name, slack_user_id: accounts.slack ?? null, lark_open_id: accounts.lark ?? null };
}

export const AgentShape = z
  .object({
    id: z.string(),
    goals: z.array(z.string()),
    capabilities: z.array(z.string()),
    wake_url: z.string().nullable(),
    last_seen_at: Instant.nullable(),
  })
  .meta({ id: "Agent" });

export function showAgent(
  { id, capabilities, wake_url, last_seen_at }: Agent,
  goals: string[],
): z.output<typeof AgentShape> {
  return { id, goals, capabilities, wake_url, last_seen_at: iso(last_seen_at) };
}
