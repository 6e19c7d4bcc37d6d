import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { valueSchema } from "../agent/cli/manifest/schema.ts";
import type { OperationEntry, Schema } from "../agent/cli/manifest/types.ts";

/** The hosts give up on a call at 60 seconds; with the reply's way back, a wait must end within 50. */
export const LONGEST_WAIT_SECONDS = 45;

export const INSTRUCTIONS = `Work in turns. turn_begin gives a todo and its brief; if should_run is false, stop. Do only that todo. \
For a decision that is a person's, gate_ask, then gate_get with wait_seconds. End every turn with turn_finish: \
done with evidence, or continue or blocked with a handoff. Then begin again.`;

/** The loop's own tools say what comes next. The others have their operation's summary. */
const DESCRIPTIONS: Record<string, string> = {
  "turn.begin":
    "Start here. Takes your next todo and returns its brief, turn and lease. If should_run is false, stop. After a crash, pass resume.",
  "turn.finish":
    "End your turn. done needs evidence of what you ran and saw; continue and blocked need a handoff for the next agent. Then turn_begin again.",
  "gate.ask":
    "Ask a person one concrete question that you must not decide. Then gate_get. Never act as if it were approved.",
  "gate.get":
    "Read a gate; wait_seconds waits for its answer. If it is still open, turn_finish with continue: a later brief has the answer.",
  "todo.claim": "Claim one particular todo, without a brief. Usually turn_begin is what you want.",
};

/** An agent may call these, but a secret or a picture has no place in a model's context. */
const NOT_FOR_MODELS = /^(token|trajectory)\./;
const READS = /\.(get|list|should-run)$/;
/** Limits cost tokens in every session, and the service names any that a call breaks. */
const KEPT_KEYWORDS = new Set(["type", "description", "enum", "const", "required", "default", "format"]);

/** Three tools take lists of new todos, whose fields `todo_add` spells out once. */
const A_NEW_TODO: Schema = {
  type: "object",
  description: "Takes any field of todo_add.",
  properties: { title: { type: "string" } },
  required: ["title"],
  additionalProperties: true,
};

export function toolName(operation: string): string {
  return operation.replace(/[.-]/g, "_");
}

export function agentOperations(operations: OperationEntry[]): OperationEntry[] {
  return operations.filter(({ name, callers }) => callers.includes("agent") && !NOT_FOR_MODELS.test(name));
}

export function toolOf({ name, summary, input }: OperationEntry): Tool {
  const { properties = {}, required = [] } = compact(input);
  if (properties.goal) properties.goal = { type: "string" };
  if (properties.wait_seconds)
    properties.wait_seconds = { type: "integer", description: `At most ${LONGEST_WAIT_SECONDS}.` };
  return {
    name: toolName(name),
    description: DESCRIPTIONS[name] ?? summary,
    inputSchema: { type: "object", properties, required: required.filter((field) => field !== "goal") },
    ...(READS.test(name) && { annotations: { readOnlyHint: true } }),
  };
}

/** Leaving a field out does what null does, so a model need not read of both. */
function compact(declared: Schema): Schema {
  const schema = valueSchema(declared);
  const { properties, items, additionalProperties } = schema;
  return {
    ...Object.fromEntries(Object.entries(schema).filter(([keyword]) => KEPT_KEYWORDS.has(keyword))),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([field, one]) => [field, compact(one)])),
    }),
    ...(items && { items: items.properties?.write_scope ? A_NEW_TODO : compact(items) }),
    ...(typeof additionalProperties === "object" && { additionalProperties: compact(additionalProperties) }),
  };
}
