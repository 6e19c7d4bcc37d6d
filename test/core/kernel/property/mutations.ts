/**
 * Shows that the property test can fail: breaks one rule at a time, as the source is loaded, and expects it to.
 * Run it with `npx tsx test/core/kernel/property/mutations.ts`. No file is changed.
 */
import { startVitest } from "vitest/node";

const MUTATIONS = [
  ["one live lease per todo", "kernel/claim.ts", "if (todo.holder) throw heldByPeer(todo);", ""],
  ["fences only rise", "kernel/claim.ts", "todo.fence += 1;", "todo.fence = 1;"],
  ["a stale holder cannot write", "kernel/lease.ts", " || todo.fence !== fence", ""],
  ["no slot overdrawn", "kernel/quota.ts", "return reaches(limits, used, 1);", "return reaches(limits, used, 1.1);"],
  ["no done without proof", "kernel/review.ts", "if (missing) throw missing;", ""],
  [
    "no done on stale proof",
    "kernel/evidence.ts",
    "return ref === null ? epoch === todo.epoch : isCurrent(draft, ref, epoch);",
    "return true;",
  ],
  ["one answer per gate", "kernel/answer.ts", "  requireOpen(gate);\n  if (gate.votes", "  if (gate.votes"],
  [
    "should-run agrees with the claim",
    "operations/quota.ts",
    "decide(state))",
    "decide({ ...state, goal: { ...state.goal, gates: [], status: 'active' } }))",
  ],
  ["the next todo is one that can be claimed", "store/facts/next-todo.ts", "and t.capabilities <@ me.capabilities", ""],
];

const survivors = [];
for (const [rule, file, from, to] of MUTATIONS) {
  let applied = false;
  const mutate = (code, id) => {
    if (!id.endsWith(`/src/core/${file}`) || !code.includes(from)) return null;
    applied = true;
    return code.replace(from, to);
  };
  const plugins = [{ name: "mutate", enforce: "pre", transform: mutate }];
  const vitest = await startVitest(
    "test",
    ["test/core/kernel/property"],
    { watch: false, reporters: [{}] },
    { plugins },
  );
  const [failure] = vitest.state
    .getTestModules()
    .flatMap((module) => [...module.children.allTests("failed")].map((one) => one.result().errors[0]));
  await vitest.close();
  const caught = applied && failure?.cause;
  console.log(
    `${rule}: ${caught ? `caught (${failure.cause.message.split(":")[0]})` : applied ? "SURVIVED" : "NOT APPLIED"}`,
  );
  if (!caught) survivors.push(rule);
}
process.exit(survivors.length > 0 ? 1 : 0);
