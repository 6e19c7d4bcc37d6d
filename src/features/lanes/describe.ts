/** A lane in lines of text, for a terminal or a card. The CLI loads this, so it imports only types. */
import type { z } from "zod";
import type { LaneShape } from "./operations/outputs.ts";

type Shown = z.output<typeof LaneShape>;

export function inputLines({ inputs }: Shown, required = "required"): string[] {
  return inputs.map((input) => {
    const value = input.required ? ` (${required})` : input.default === null ? "" : ` = ${String(input.default)}`;
    return `${input.name}${value}${input.description ? ` — ${input.description}` : ""}`;
  });
}

export function stageLines({ stages }: Shown, gate = "gate"): string[] {
  return stages.map((stage) => {
    const exits = Object.entries(stage.next).map(([outcome, target]) => `${outcome} → ${target}`);
    return `${stage.id}${stage.gate ? ` (${gate})` : ""}: ${exits.join(", ")}`;
  });
}
