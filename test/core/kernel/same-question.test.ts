import { expect, test } from "vitest";
import { kernelWorld } from "./world.ts";

const world = kernelWorld();

async function asking() {
  const made = await world.newGoal();
  const [builder, approver] = [await made.agent(), await made.person("member")];
  await made.owner("goal.update", { approvers: [approver.id] });
  const ask = async (fields = {}) => (await builder("gate.ask", { question: "Run this?", ...fields })).gate.id;
  return { ...made, builder, approver, ask };
}

const options = (label, description = null) => [
  { id: "approve", label, description },
  { id: "reject", label: "No" },
];

test("two questions are the same only if all that their cards show is the same", async () => {
  const { owner, approver, ask } = await asking();
  const both = [owner.id, approver.id];
  const different = [
    {},
    { context: "ls" },
    { context: "LS" },
    { context: "drop table users" },
    { question: "Run rm -rf /a b?" },
    { question: "Run rm -rf /ab?" },
    { question: "Run rm -rf /ａb?" },
    { recommend: "approve" },
    { approvers: [owner.id] },
    { approvers: both, needed: 2 },
    { options: options("Yes") },
    { options: options("YES") },
    { options: options("Yes", "On staging") },
    { options: options("Yes", "On production") },
  ];
  const gates = [];
  for (const fields of different) gates.push(await ask(fields));
  expect(new Set(gates).size).toBe(different.length);
  for (const [at, fields] of different.entries()) expect(await ask(fields)).toBe(gates[at]);
  expect(await ask({ question: "RUN  this?", context: "drop  table users" })).toBe(gates[3]);
  expect(await ask({ approvers: both.toReversed() })).toBe(gates[0]);
});

test("a rejection answers the same question with another context, unless that has an open gate of its own", async () => {
  const { owner, ask } = await asking();
  const [refused, open] = [await ask({ context: "It is urgent" }), await ask({ context: "It is safe" })];
  await owner("gate.answer", { gate: refused, option: "reject" });
  expect([await ask({ context: "It is very urgent" }), await ask({ context: "It is safe" })]).toEqual([refused, open]);
});
