import { expect, test } from "vitest";
import { z } from "zod";
import { breakingChanges } from "./compatibility.ts";

const REQUEST = {
  goal: z.string().max(64),
  option: z.enum(["yes", "no"]).nullish(),
  wait: z.number().min(0).optional(),
};
const GATE = {
  id: z.string(),
  status: z.enum(["open", "answered"]),
  reason: z.enum(["a", "b"]),
  note: z.string().nullable(),
};

function document({ request = {}, gate = {}, path = "/v1/gate.get" } = {}) {
  const object = (fields) =>
    z.toJSONSchema(z.object(Object.fromEntries(Object.entries(fields).filter(([, field]) => field))));
  const body = (schema) => ({ content: { "application/json": { schema } } });
  const reply = {
    type: "object",
    properties: { gates: { type: "array", items: { $ref: "#/components/schemas/Gate" } } },
  };
  return {
    paths: {
      [path]: { post: { requestBody: body(object({ ...REQUEST, ...request })), responses: { 200: body(reply) } } },
    },
    components: { schemas: { Gate: object({ ...GATE, ...gate }) } },
  };
}

test.each([
  ["nothing", {}],
  ["a new optional field", { request: { more: z.string().optional() } }],
  [
    "a higher limit and another choice",
    { request: { goal: z.string().max(99), option: z.enum(["yes", "no", "maybe"]).nullish() } },
  ],
  ["a new field and a new reason in a reply", { gate: { more: z.string(), reason: z.enum(["a", "b", "c"]) } }],
])("%s passes", (_name, change) => {
  expect(breakingChanges(document(), document(change))).toEqual([]);
});

test.each([
  ["is gone", { path: "/v1/gate.read" }],
  ["request.wait is gone", { request: { wait: null } }],
  ["request now requires more", { request: { more: z.string() } }],
  ["request.goal has a lower maxLength", { request: { goal: z.string().max(10) } }],
  ["request.wait has a higher minimum", { request: { wait: z.number().min(1).optional() } }],
  ["request.option no longer takes no", { request: { option: z.enum(["yes"]).nullish() } }],
  ["request.option no longer takes null", { request: { option: z.enum(["yes", "no"]).optional() } }],
  ["reply.gates[].note is gone", { gate: { note: null } }],
  ["reply.gates[] may now lack id", { gate: { id: z.string().optional() } }],
  ["reply.gates[].id may now be null", { gate: { id: z.string().nullable() } }],
  ["reply.gates[].status may now be lost", { gate: { status: z.enum(["open", "answered", "lost"]) } }],
])("it is a break when /v1/gate.get %s", (problem, change) => {
  expect(breakingChanges(document(), document(change))).toContain(`/v1/gate.get ${problem}`);
});
