import { expect, test } from "vitest";
import { serviceForFile } from "../../support/story.ts";
import { refused, seen, team } from "../lanes/harness.ts";

const world = serviceForFile();
const evidence = [{ summary: "The profile shows 2% in the cache", metrics: { share: 0.02 } }];

async function graph() {
  const crew = await team(world);
  const add = async (kind: string, title: string, more = {}) =>
    (await crew.first("explore.add", { kind, title, ...more })).node.id;
  const question = await add("question", "Why is the export slow?");
  const cache = await add("hypothesis", "The cache is cold", { parent: question });
  const index = await add("hypothesis", "An index is missing", { parent: question });
  const refute = (node: string) => add("finding", "The cache takes no time", { refutes: [node], evidence });
  return { ...crew, add, refute, question, cache, index };
}

test("the frontier becomes todos once, and a todo is done only when it has recorded something", async () => {
  const { first, add, refute, question, cache, index } = await graph();
  expect((await first("explore.get")).frontier).toEqual([cache, index]);
  expect((await first("explore.plan")).todos).toMatchObject([{ title: "Explore: The cache is cold" }, {}]);
  expect((await first("explore.plan")).todos).toEqual([]);

  const finish = ({ turn }) => first("turn.finish", { turn: turn.id, outcome: "done", evidence: [seen("note")] });
  const begun = await first("turn.begin");
  await refused(finish(begun), "evidence_required", cache);
  await refused(first("todo.cancel", { todo: begun.turn.todo }), "forbidden");
  await refute(cache);
  await finish(begun);

  const next = await first("turn.begin");
  expect(next.brief.explore.refuted).toEqual([
    { id: cache, title: "The cache is cold", reason: "The cache takes no time" },
  ]);
  await add("finding", "The plan has a full scan", { supports: [index], evidence });
  await finish(next);
  const { nodes, edges, frontier } = await first("explore.get");
  expect(nodes.map(({ status }) => status)).toEqual(["open", "refuted", "supported", "resolved", "resolved"]);
  expect(edges).toMatchObject([
    { kind: "refutes", to: cache, evidence },
    { kind: "supports", to: index, evidence },
  ]);
  expect(frontier).toEqual([question]);
});

test("refuting a node takes its whole branch off the frontier, and cancels its todos", async () => {
  const { first, add, refute, cache, index } = await graph();
  await add("hypothesis", "It is evicted each night", { parent: cache });
  await first("explore.plan");
  await refute(cache);
  expect((await first("todo.list")).todos.map(({ status }) => status)).toEqual(["todo", "cancelled"]);
  expect((await first("explore.plan")).todos).toEqual([]);
  await first("explore.update", { node: index, status: "blocked", reason: "No access" });
  expect((await first("todo.list", { status: "todo" })).todos).toEqual([]);
});

test("a refuted branch is tried again only with a reason, which the packet shows", async () => {
  const { owner, first, add, refute, cache, index } = await graph();
  await refute(cache);
  await refused(add("hypothesis", "the  CACHE is cold."), "conflict", "The cache takes no time");
  await refused(add("hypothesis", "Warm it first", { parent: cache }), "conflict", cache);
  await refused(first("explore.update", { node: cache, status: "blocked", reason: "Later" }), "conflict");
  await first("explore.link", { from: index, to: cache, kind: "supports", evidence });
  expect(await first("explore.add", { kind: "hypothesis", title: "The caches are cold" })).toMatchObject({
    like_refuted: [{ id: cache }],
  });

  const again = await add("hypothesis", "Warm it first", { parent: cache, reason: "The *new* disks are slower" });
  const { packet } = await owner("packet.get");
  expect(packet.explore).toMatchObject({ refuted: [{ id: cache }], retried: [{ id: again }] });
  expect(packet.explore.frontier.map(({ id }) => id)).toContain(again);
  expect(packet.markdown).toContain("Tried again: Warm it first (The \\*new\\* disks are slower)");
  expect((await first("explore.update", { node: cache, status: "open", reason: "New data" })).node.retried).toBe(true);
});

test("a repeat adds nothing, a claim needs evidence, and a refused call stores nothing", async () => {
  const { first, person, add, question, cache } = await graph();
  expect(await add("hypothesis", "the cache is cold", { parent: question })).toBe(cache);
  await refused(add("finding", "It is fine"), "invalid_input", "evidence");
  await refused(add("finding", "It is fine", { refutes: [cache, "node_none"], evidence }), "not_found");
  await refused((await person("viewer"))("explore.add", { kind: "question", title: "Why?" }), "forbidden");
  await refused(
    (await team(world)).first("explore.add", { kind: "question", title: "Why?", parent: cache }),
    "not_found",
  );
  expect((await first("explore.get")).nodes.map(({ status }) => status)).toEqual(["open", "open", "open"]);
});

test("a title stays text in the diagram", async () => {
  const { first } = await team(world);
  const { node } = await first("explore.add", { kind: "question", title: 'a"] --> <b>\nclick' });
  expect((await first("explore.get")).mermaid).toBe(
    `flowchart TD\n  ${node.id}["question, open: a#34;#93; #45;#45;#62; #60;b#62; click"]`,
  );
});
