/**
 * Shows that the property tests can fail: breaks one rule at a time, as the source is loaded, and expects a failure.
 * Run it with `npm run test:mutations`. No file is changed.
 */
import { startVitest } from "vitest/node";

/** The rule, the folder of src/core that enforces it, the text to replace there, and its replacement. */
const MUTATIONS = [
  ["one live lease per todo", "kernel", "if (todo.holder) throw heldByPeer(todo);", ""],
  ["fences only rise", "kernel", "todo.fence += 1;", "todo.fence = 1;"],
  ["a stale holder cannot write", "kernel", " && todo.fence === fence", ""],
  ["no slot overdrawn", "kernel", "return reaches(limits, used, 1);", "return reaches(limits, used, 1.1);"],
  ["no done without proof", "kernel", "if (missing) throw missing;", ""],
  [
    "no done on stale proof",
    "kernel",
    "return ref === null ? epoch === todo.epoch : isCurrent(draft, ref, epoch);",
    "return true;",
  ],
  ["one answer per gate", "kernel", "  requireOpen(gate);\n  if (gate.votes", "  if (gate.votes"],
  [
    "should-run agrees with the claim",
    "operations",
    "decide(state))",
    "decide({ ...state, goal: { ...state.goal, gates: [], status: 'active' } }))",
  ],
  ["the next todo is one that can be claimed", "store", "and t.capabilities <@ me.capabilities", ""],
];

/** Only a fault in SQL needs a database to be found. */
const IN_MEMORY = { include: ["test/core/kernel/property/invariants.test.ts"] };
const ON_A_SERVICE = {
  include: ["test/e2e/store-invariants.test.ts"],
  globalSetup: "test/support/global-setup.ts",
  hookTimeout: 120_000,
};

const survivors = [];
for (const [rule, folder, from, to] of MUTATIONS) {
  let applied = false;
  const mutate = (code, id) => {
    if (!id.includes(`/src/core/${folder}/`) || !code.includes(from)) return null;
    applied = true;
    return code.replace(from, to);
  };
  const plugins = [{ name: "mutate", enforce: "pre", transform: mutate }];
  const options = { config: false, watch: false, reporters: [{}], ...(folder === "store" ? ON_A_SERVICE : IN_MEMORY) };
  const vitest = await startVitest("test", [], options, { plugins });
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
