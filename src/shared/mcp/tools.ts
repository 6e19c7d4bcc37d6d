import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { isRecord } from "../json.ts";
import type { OperationEntry, Schema } from "../manifest.ts";
import { valueSchema } from "../manifest-schema.ts";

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

/** An agent may call these, but a secret or a picture has no place in a model's context, nor has a runner's own call. */
const NOT_FOR_MODELS = /^(token|trajectory|permission)\.|^turn\.(supervise|progress|wait)$/;

/** What a turn needs. Every tool costs tokens in every request, so the others are listed only on request. */
export const TURN_OPERATIONS = [
  "turn.finish",
  "gate.ask",
  "grant.use",
  "note.add",
  "todo.add",
  "todo.get",
  "todo.list",
  "goal.get",
];
/** What an agent needs besides, if it begins its own turns and waits for its own gates. */
export const LOOP_OPERATIONS = ["quota.should-run", "turn.begin", "turn.get", "lease.renew", "todo.update", "gate.get"];

const READS = /\.(get|list|should-run)$/;
/** Limits cost tokens in every session, and the service names any that a call breaks. */
const KEPT_KEYWORDS = new Set(["type", "description", "enum", "const", "required", "default", "format"]);

/** Fields that only a runner has a use for. */
const RUNNERS_OWN = new Set(["source", "dry_run", "reviewer", "estimated"]);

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

/** The operations of the lanes and of Explore, for a goal that uses them. */
export async function featureOperations(call: (operation: string) => Promise<unknown>): Promise<string[]> {
  const has = async (operation: string, list: string) => {
    const reply = await call(operation).catch(() => null);
    return isRecord(reply) && Array.isArray(reply[list]) && reply[list].length > 0;
  };
  const [lanes, explore] = await Promise.all([has("lane.status", "runs"), has("explore.get", "nodes")]);
  return [
    ...(lanes ? ["lane.get"] : []),
    ...(explore ? ["add", "link", "update", "plan", "get"].map((verb) => `explore.${verb}`) : []),
  ];
}

/** `known` fields are filled in for the model, so it is not shown them. */
export function toolOf({ name, summary, input }: OperationEntry, known: readonly string[] = []): Tool {
  const { properties: all = {}, required = [] } = compact(input);
  const properties = Object.fromEntries(Object.entries(all).filter(([field]) => !known.includes(field)));
  if (properties.goal) properties.goal = { type: "string" };
  if (properties.wait_seconds)
    properties.wait_seconds = { type: "integer", description: `At most ${LONGEST_WAIT_SECONDS}.` };
  return {
    name: toolName(name),
    description: DESCRIPTIONS[name] ?? summary,
    inputSchema: {
      type: "object",
      properties,
      required: required.filter((one) => one !== "goal" && one in properties),
    },
    ...(READS.test(name) && { annotations: { readOnlyHint: true } }),
  };
}

/** Some hosts send a list, an object or a number as JSON text. Where the schema wants no text, that is read. */
export function readArgument(declared: Schema, given: unknown): unknown {
  const { type, properties, items } = valueSchema(declared);
  let value = given;
  try {
    if (typeof given === "string" && type && type !== "string") value = JSON.parse(given);
  } catch {
    // The service says what is wrong with it.
  }
  if (Array.isArray(value)) return items ? value.map((item) => readArgument(items, item)) : value;
  if (!isRecord(value) || !properties) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, one]) => [name, readArgument(properties[name] ?? {}, one)]),
  );
}

/** Leaving a field out does what null does, so a model need not read of both. */
function compact(declared: Schema): Schema {
  const schema = valueSchema(declared);
  const { properties, items, additionalProperties } = schema;
  return {
    ...Object.fromEntries(Object.entries(schema).filter(([keyword]) => KEPT_KEYWORDS.has(keyword))),
    ...(properties && {
      properties: Object.fromEntries(
        Object.entries(properties).flatMap(([field, one]) => (RUNNERS_OWN.has(field) ? [] : [[field, compact(one)]])),
      ),
    }),
    ...(items && { items: items.properties?.write_scope ? A_NEW_TODO : compact(items) }),
    ...(typeof additionalProperties === "object" && { additionalProperties: compact(additionalProperties) }),
  };
}
