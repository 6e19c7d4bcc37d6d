/** A lane in lines of text, as both the CLI and chat show it. */

interface LaneOutline {
  inputs: { name: string; required: boolean; default: string | number | string[] | null; description: string | null }[];
  stages: { id: string; gate: boolean; next: Record<string, string> }[];
}

export function inputLines({ inputs }: LaneOutline, required = "required"): string[] {
  return inputs.map((input) => {
    const value = input.required ? ` (${required})` : input.default === null ? "" : ` = ${String(input.default)}`;
    return `${input.name}${value}${input.description ? ` — ${input.description}` : ""}`;
  });
}

export function stageLines({ stages }: LaneOutline, gate = "gate"): string[] {
  return stages.map((stage) => {
    const exits = Object.entries(stage.next).map(([outcome, target]) => `${outcome} → ${target}`);
    return `${stage.id}${stage.gate ? ` (${gate})` : ""}: ${exits.join(", ")}`;
  });
}
