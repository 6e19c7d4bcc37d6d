import type { Who } from "../../kernel/members.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { Name } from "./basic.ts";

export const whoFields = {
  person: Name.nullish().describe("A person's id"),
  agent: Name.nullish().describe("An agent's id"),
};

export function whoOf({ person, agent }: { person?: string | null; agent?: string | null }): Who {
  if (person && !agent) return { kind: "person", id: person };
  if (agent && !person) return { kind: "agent", id: agent };
  throw new Refusal("invalid_input", "person, agent: give exactly one of the two.");
}
