/**
 * The allow-list. A trajectory holds numbers, times and words from closed sets; it passes through this schema on its
 * way out, which drops any other field. Only the fields that `withText` adds can hold what someone typed.
 */
import { z } from "zod";
import { OUTCOMES, STATUSES } from "../../core/kernel/model.ts";

const At = z.iso.datetime();
const place = (list: string) => z.int().describe(`A place in ${list}, from 0`);
const OptIn = z.string().optional().describe("Only with include_text");

const ORIGINS = ["person", "agent", "admin", "service", "turn", "gate", "schedule", "lane", "import"] as const;
const Cause = z.enum(["gate", "quota", "paused"]);

export const TrajectoryShape = z
  .object({
    format: z.literal(1),
    goal: OptIn,
    objective: OptIn,
    from: At,
    to: At,
    truncated: z.boolean().describe("There was more than one trajectory holds, so it starts later than was asked"),
    seconds: z
      .object({ worked: z.number(), gate: z.number(), quota: z.number(), paused: z.number(), idle: z.number() })
      .describe("The period, divided by what the goal was doing"),
    agent_seconds: z.number().describe("Time worked, summed over the agents"),
    agents: z.array(z.object({ turns: z.int(), name: OptIn })),
    todos: z.array(
      z.object({
        status: z.enum(STATUSES),
        created_at: At,
        origin: z.object({
          kind: z.enum(ORIGINS),
          todo: place("todos").nullable(),
          turn: place("turns").nullable(),
          gate: place("gates").nullable(),
        }),
        id: OptIn,
        title: OptIn,
      }),
    ),
    turns: z.array(
      z.object({
        agent: place("agents"),
        todo: place("todos"),
        kind: z.enum(["work", "repair", "review", "monitor"]),
        outcome: z.enum([...OUTCOMES, "expired"]).nullable(),
        began_at: At,
        ended_at: At.nullable(),
        handoff: z
          .object({ to: place("agents").nullable() })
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
        todo: place("todos").nullable(),
        asked_at: At,
        closed_at: At.nullable(),
        question: OptIn,
      }),
    ),
    waits: z.array(z.object({ cause: Cause, from: At, to: At })).describe("When no agent worked, and why"),
  })
  .meta({ id: "Trajectory" });

export type Trajectory = z.output<typeof TrajectoryShape>;
export type WaitCause = z.output<typeof Cause>;
