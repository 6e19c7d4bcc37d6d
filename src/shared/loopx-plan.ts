import { z } from "zod";

// What the CLI reads from LoopX's files and hands to `loopx.import`. Every `key` is stable, so a second run adds nothing.

export const MAX_PLAN_BYTES = 32 * 1024 * 1024;

const Id = z.string().regex(/^[a-z0-9][a-z0-9_-]{0,63}$/);
const Key = z.string().min(1).max(200);
const Time = z.iso.datetime();
const short = (limit: number) =>
  z.string().refine((text) => text.trim() !== "" && [...text].length <= limit, `1 to ${limit} characters`);

export const PlannedTodo = z.strictObject({
  key: Key,
  title: short(500),
  description: z.string().nullable(),
  priority: z.enum(["P0", "P1", "P2", "P3"]).nullable(),
  status: z.enum(["todo", "blocked", "done", "cancelled"]),
  depends_on: Key.nullable(),
  capabilities: z.array(short(100)).max(50),
  write_scope: z.array(short(300)).max(100),
  every_seconds: z.int().min(1).max(31_536_000).nullable(),
  evidence: z.array(short(2000)),
  handoff: short(2000).nullable(),
  at: Time.nullable(),
});

export const PlannedGate = z.strictObject({
  key: Key,
  question: short(2000),
  context: z.string().nullable(),
  blocks: z.enum(["todo", "goal", "nothing"]),
  todo: Key.nullable(),
  outcome: z.enum(["open", "approve", "reject", "withdrawn"]),
  at: Time.nullable(),
});

const PlannedRun = z.strictObject({
  at: Time,
  agent: z.string().nullable(),
  label: z.string(),
  next: z.string().nullable(),
  outcome: z.string().nullable(),
});
const PlannedSpend = z.strictObject({
  at: Time,
  agent: z.string().nullable(),
  todo: Key.nullable(),
  slots: z.int().min(0).max(100_000),
});

export const PlannedGoal = z.strictObject({
  id: Id,
  objective: short(2000),
  scope: z.string().nullable(),
  language: z.enum(["en", "zh"]),
  paused: z.boolean(),
  agents: z.array(Id).max(200),
  authority: z.array(short(100)).max(100),
  quota: z.strictObject({ slots: z.int32().min(0), window_seconds: z.int().min(1).max(31_536_000) }),
  todos: z.array(PlannedTodo),
  gates: z.array(PlannedGate),
  runs: z.array(PlannedRun),
  spends: z.array(PlannedSpend),
});

export type PlannedTodo = z.infer<typeof PlannedTodo>;
export type PlannedGate = z.infer<typeof PlannedGate>;
export type PlannedGoal = z.infer<typeof PlannedGoal>;

/** Names something that does not come over, or not as it was. */
export type Report = (line: string) => void;
