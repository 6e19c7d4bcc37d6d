import { z } from "zod";

/** What a run cost, as far as its host said. What it did not say stays unset: a guess would be recorded as a fact. */
export interface Cost {
  usd?: number;
  tokens?: number;
}

const Count = z.number().min(0).catch(0);
const total = (counts: number[]) => Math.round(counts.reduce((sum, count) => sum + count, 0));

const ClaudeResult = z.object({
  total_cost_usd: z.number().min(0),
  modelUsage: z
    .record(
      z.string(),
      z.object({
        inputTokens: Count,
        outputTokens: Count,
        cacheReadInputTokens: Count,
        cacheCreationInputTokens: Count,
      }),
    )
    .optional(),
  usage: z
    .object({
      input_tokens: Count,
      output_tokens: Count,
      cache_read_input_tokens: Count,
      cache_creation_input_tokens: Count,
    })
    .optional(),
});
const CodexTurn = z.object({
  type: z.literal("turn.completed"),
  usage: z.object({ input_tokens: Count, output_tokens: Count }),
});
const OpenCodeStep = z.object({
  type: z.literal("step_finish"),
  part: z.object({
    cost: Count,
    tokens: z.object({
      input: Count,
      output: Count,
      reasoning: Count,
      cache: z.object({ read: Count, write: Count }).optional(),
    }),
  }),
});

/** The cost so far, given one more JSON event from the command's output. */
export function addCost(cost: Cost, event: unknown): Cost {
  const claude = ClaudeResult.safeParse(event).data;
  if (claude) {
    // `usage` leaves out subagents, so it is only the fallback.
    const models = Object.values(claude.modelUsage ?? {});
    const usages = models.length > 0 ? models : claude.usage ? [claude.usage] : [];
    return {
      usd: claude.total_cost_usd,
      ...(usages.length > 0 && { tokens: total(usages.flatMap((usage) => Object.values(usage))) }),
    };
  }
  // Codex reports the session's totals each time, with cached input already inside `input_tokens`, and no money.
  const codex = CodexTurn.safeParse(event).data;
  if (codex) return { tokens: total(Object.values(codex.usage)) };

  const step = OpenCodeStep.safeParse(event).data?.part;
  if (!step) return cost;
  const { cache, ...tokens } = step.tokens;
  return {
    usd: (cost.usd ?? 0) + step.cost,
    tokens: total([cost.tokens ?? 0, ...Object.values(tokens), ...Object.values(cache ?? {})]),
  };
}
