/**
 * The allow-list. A trajectory holds numbers, times and words from closed sets; it passes through this schema on its
 * way out, which drops any other field. Only the fields that `withText` adds can hold what someone typed.
 */
import { z } from "zod";

const Timestamp = z.iso.datetime();
const indexIn = (list: string) => z.int().describe(`A place in ${list}, from 0`);
const OptIn = z.string().optional().describe("Only with include_text");

const ORIGINS = ["person", "agent", "admin", "service", "turn", "gate", "schedule", "lane", "import"] as const;
const Cause = z.enum(["gate", "quota", "paused"]);

export const TrajectoryShape = z
  .object({
    format: z.literal(1),
    goal: OptIn,
    objective: OptIn,
    from: Timestamp,
    to: Timestamp,
    truncated: z.boolean().describe("There was more than one trajectory holds, so it starts later than was asked"),
    seconds: z
      .object({ worked: z.number(), gate: z.number(), quota: z.number(), paused: z.number(), idle: z.number() })
      .describe("The period, divided by what the goal was doing"),
    agent_seconds: z.number().describe("Time worked, summed over the agents"),
    agents: z.array(z.object({ turns: z.int(), name: OptIn })),
    todos: z.array(
      z.object({
        status: z.enum(["todo", "claimed", "running", "user_gate", "blocked", "review", "done", "cancelled"]),
        created_at: Timestamp,
        origin: z.object({
          kind: z.enum(ORIGINS),
          todo: indexIn("todos").nullable(),
          turn: indexIn("turns").nullable(),
          gate: indexIn("gates").nullable(),
        }),
        id: OptIn,
        title: OptIn,
      }),
    ),
    turns: z.array(
      z.object({
        agent: indexIn("agents"),
        todo: indexIn("todos"),
        kind: z.enum(["work", "repair", "review", "monitor"]),
        outcome: z.enum(["done", "continue", "review", "blocked", "no_progress", "expired"]).nullable(),
        began_at: Timestamp,
        ended_at: Timestamp.nullable(),
        handoff: z
          .object({ to: indexIn("agents").nullable() })
          .nullable()
          .describe("With the agent that took the todo next"),
      }),
    ),
    gates: z.array(
      z.object({
        kind: z.enum(["question", "review"]),
        status: z.enum(["open", "answered", "withdrawn", "expired"]),
        effect: z.enum(["approve", "reject", "revise"]).nullable(),
        blocks: z.enum(["todo", "goal", "nothing"]),
        todo: indexIn("todos").nullable(),
        asked_at: Timestamp,
        closed_at: Timestamp.nullable(),
        question: OptIn,
      }),
    ),
    waits: z
      .array(z.object({ cause: Cause, from: Timestamp, to: Timestamp }))
      .describe("When no agent worked, and why"),
  })
  .meta({ id: "Trajectory" });

export type Trajectory = z.output<typeof TrajectoryShape>;
export type WaitCause = z.output<typeof Cause>;
