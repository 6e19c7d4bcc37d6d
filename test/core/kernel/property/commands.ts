import fc from "fast-check";

export const AGENTS = [["gpu"], [], []];
export const QUOTA = { slots: 5, window_seconds: 1000 };

const agent = fc.nat(AGENTS.length - 1);
/** Counts back from the newest of whatever it picks, so that most picks are of something still in play. */
const recent = fc.constantFrom(0, 0, 0, 0, 0, 1, 2, 5);
const maybe = (value, freq = 2) => fc.option(value, { nil: undefined, freq });
const revision = fc.constantFrom("a", "b", "c", "d", "e", "f");

const evidence = fc.array(
  fc
    .record({
      kind: fc.constantFrom("test", "test", "note"),
      passed: fc.constantFrom(true, true, true, false),
      revision: maybe(revision),
    })
    .map((fields) => ({ summary: "Seen", ...fields, ref: fields.revision && "main" })),
  { maxLength: 2 },
);

const todoFields = fc.record({
  priority: fc.constantFrom("P1", "P2", "P2"),
  capabilities: fc.constantFrom([], [], [], ["gpu"]),
  write_scope: fc.constantFrom([], ["src/**"], ["src/**"], ["src/api"], ["src2"]),
  requires: fc.constantFrom([], [], ["test"]),
  review: fc.constantFrom(undefined, undefined, undefined, "agent", "person"),
  every_seconds: fc.constantFrom(undefined, undefined, undefined, undefined, 200),
});

const command = (weight, type, fields = {}) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});
const ttl = fc.constantFrom(100, 300, 2000);
const addTodo = command(5, "add", { fields: todoFields, after: fc.constantFrom(undefined, undefined, 0, 1) });

const anyCommand = fc.oneof(
  addTodo,
  command(12, "begin", { agent, ttl, resume: fc.constantFrom(false, false, true) }),
  command(8, "claim", { agent, ttl, todo: fc.nat(6) }),
  command(8, "update", { agent, hold: recent, evidence }),
  command(12, "finish", {
    agent,
    hold: recent,
    evidence,
    outcome: fc.constantFrom("done", "done", "done", "done", "continue", "review", "blocked", "no_progress"),
  }),
  command(2, "renew", { agent, hold: recent, ttl }),
  command(1, "release", { agent, hold: recent }),
  command(1, "spend", { agent }),
  command(2, "ask", {
    agent,
    question: fc.constantFrom("A?", "B?"),
    blocks: fc.constantFrom(undefined, undefined, undefined, "goal"),
    deadline: maybe(ttl),
  }),
  command(7, "answer", { gate: recent, yes: fc.constantFrom(true, true, true, false) }),
  command(1, "withdraw", { gate: recent }),
  command(4, "refresh", { revision }),
  command(3, "owner", {
    verb: fc.constantFrom("todo.reopen", "todo.reopen", "todo.cancel", "todo.edit", "lease.revoke"),
    todo: fc.nat(6),
  }),
  command(4, "status", { verb: fc.constantFrom("goal.pause", ...Array(5).fill("goal.resume")) }),
  command(5, "wait", { seconds: fc.constantFrom(1, 99, 100, 100, 300, 1000) }),
);

export const script = fc
  .tuple(
    fc.array(addTodo.arbitrary, { minLength: 6, maxLength: 6 }),
    fc.array(anyCommand, { minLength: 70, maxLength: 70 }),
  )
  .map((parts) => parts.flat());
